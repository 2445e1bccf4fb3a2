// While sptc has the factors, PETSc's matrix for them has no arrays. Whatever needs those makes
// PETSc do both phases after all, and the matrix is PETSc's from then on.
#include "aij/sweeps/factors.hpp"

#include <sptc/sparse/pattern_hash.hpp>
#include <sptc/sweeps/fill.hpp>

#include "aij/aijsptc.hpp"
#include "aij/sweeps/pivots.hpp"
#include "aij/sweeps/placement.hpp"
#include "petsc/wrap.hpp"
#include "report/events.hpp"
#include "report/summary.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* factors_name = "sptc_factors";

/// Kept on the factors' matrix.
struct OwnFactors final : KokkosMemoryHolder {
  ~OwnFactors() {
    static_cast<void>(MatDestroy(&matrix));
    for (IS& ordering : orderings) static_cast<void>(ISDestroy(&ordering));
  }
  void release_memory() override {
    factors.reset();
    filled.reset();
  }

  PetscErrorCode refer_to(Mat A) {
    PetscFunctionBegin;
    PetscCall(PetscObjectReference(object(A)));
    PetscCall(MatDestroy(&matrix));
    matrix = A;
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  std::string name() const {
    return (is_cholesky ? "ICC(" : "ILU(") + std::to_string(levels) + ") ";
  }

  bool is_cholesky = false;
  SweepPlacement placement;
  std::optional<sweeps::IncompleteFactors> factors;
  int levels = 0;
  bool is_natural = true;
  std::int64_t entries_of_matrix = 0;
  /// Only with fill or in another order. The first lasts until the second is made of it.
  std::optional<sweeps::FillPattern> fill;
  std::optional<sweeps::FilledMatrix> filled;
  /// What PETSc's phases would need.
  _MatOps functions{};
  Mat matrix = nullptr;
  std::array<IS, 2> orderings{};
  MatFactorInfo info{};
  /// Of the matrix at the last phase. The third is negative until a numeric one.
  PetscObjectId matrix_id = 0;
  PetscObjectState pattern_state = 0;
  PetscObjectState values_state = -1;
};

OwnFactors& own_factors(Mat F) {
  OwnFactors* own = nullptr;
  static_cast<void>(find_kept(object(F), factors_name, &own));
  return *own;
}

/// With PETSc's own symbolic phase in its table, and without sptc's factors.
PetscErrorCode restore_functions(Mat F) {
  *F->ops = own_factors(F).functions;
  return keep<OwnFactors>(object(F), factors_name, nullptr);
}

PetscErrorCode hand_factors_to_petsc(Mat F) {
  OwnFactors& own = own_factors(F);
  const bool has_values = own.values_state >= 0;
  Mat A = nullptr;

  PetscFunctionBegin;
  PetscCheck(
      !has_values || own.values_state == object(own.matrix)->state, PETSC_COMM_SELF, PETSC_ERR_SUP,
      "sptc holds these incomplete factors on the GPU. For this operation PETSc would have to find "
      "them again, but their matrix has changed since; -sptc_solvers never leaves them to PETSc");
  PetscCall(lend_as_aij(own.matrix, &A));
  const PlainScope plain;
  *F->ops = own.functions;
  PetscCall(own.is_cholesky
                ? F->ops->iccfactorsymbolic(F, A, own.orderings[0], &own.info)
                : F->ops->ilufactorsymbolic(F, A, own.orderings[0], own.orderings[1], &own.info));
  if (has_values)
    PetscCall((own.is_cholesky ? F->ops->choleskyfactornumeric : F->ops->lufactornumeric)(
        F, A, &own.info));
  if (const RowSource* source = row_source_of(own.matrix)) PetscCall(source->adapt_factors(F));
  PetscCall(keep<OwnFactors>(object(F), factors_name, nullptr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <auto Entry, class... Arguments>
PetscErrorCode entry_by_petsc(Mat F, Arguments... arguments) {
  PetscFunctionBegin;
  PetscCall(hand_factors_to_petsc(F));
  PetscCheck(F->ops[0].*Entry != nullptr, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "These factors do not have this operation");
  PetscCall((F->ops[0].*Entry)(F, arguments...));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode view_factors(Mat F, PetscViewer viewer) {
  bool is_in_words = false;

  PetscFunctionBegin;
  PetscCall(wants_report(viewer, &is_in_words));
  if (!is_in_words) PetscCall(entry_by_petsc<&_MatOps::view>(F, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode factors_info(Mat F, MatInfoType /*scope*/, MatInfo* info) {
  const OwnFactors& own = own_factors(F);
  *info = {};
  const auto stored = [&](std::int64_t entries) {
    return static_cast<PetscLogDouble>(own.is_cholesky ? (entries + F->rmap->n) / 2 : entries);
  };
  info->block_size = 1;
  info->fill_ratio_needed = stored(own.placement.entries) / stored(own.entries_of_matrix);
  info->fill_ratio_given = own.info.fill;
  info->nz_allocated = info->nz_used = stored(own.placement.entries);
  return PETSC_SUCCESS;
}

PetscErrorCode prepare_transposed_solves(OwnFactors& own) {
  RowsVersion version;
  std::string failure;

  PetscFunctionBegin;
  if (!has_rows_for_sweeps(own.matrix) || own.matrix->nonzerostate != own.pattern_state)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(observe_rows(own.matrix, false, &version));
  PetscCall(build_from_rows(own.matrix, own.placement.on_gpu, false, &failure,
                            [&](const detail::Csr& csr, const NodeFinder& /*nodes*/) {
                              const detail::PoolScope scope(own.placement.place().space);
                              own.factors->prepare_transposed(
                                  own.placement.place(),
                                  own.filled ? own.filled->pattern() : csr.pattern);
                            }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <bool Transposed>
PetscErrorCode solve_with_factors(Mat F, Vec b, Vec x) {
  OwnFactors& own = own_factors(F);
  bool is_done = false;
  SweepBody solve;
  solve.run = [&](const double* b_given, double* x_given, int columns) {
    const detail::Place place = own.placement.place();
    const auto substitute = [&](const double* right, double* result) {
      own.factors->allow_floats(place.space, sweeps_may_round());
      Transposed ? own.factors->solve_transposed(place, right, result)
                 : own.factors->solve(place, right, result, columns);
    };
    own.filled ? own.filled->solve(place.space, Transposed, b_given, x_given, substitute)
               : substitute(b_given, x_given);
  };
  if (!Transposed && !own.filled)
    solve.reserve = [&](int columns) {
      own.factors->reserve(own.placement.place().space, columns);
    };

  PetscFunctionBegin;
  if (Transposed && own.factors && !own.factors->has_transposed())
    PetscCall(during(Event::factor, [&] { return prepare_transposed_solves(own); }));
  if (own.factors && (!Transposed || own.factors->has_transposed())) {
    PetscCall(summarised(
        Stage::sweeps, [&] { return sweep_vectors(own.placement, b, x, false, &is_done, solve); },
        [&] {
          return StageRun{Stage::sweeps, true,
                          own.name() + own.placement.describe(own.factors->sweeps()),
                          is_done ? 1 : 0};
        }));
  }
  if (!is_done)
    PetscCall(
        (entry_by_petsc < Transposed ? &_MatOps::solvetranspose : &_MatOps::solve > (F, b, x)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Does nothing where the factors have the matrix's own pattern.
PetscErrorCode find_fill(OwnFactors& own) {
  std::array<std::vector<std::int32_t>, 2> orders;
  RowsVersion version;

  PetscFunctionBegin;
  if (own.levels == 0 && own.is_natural) PetscFunctionReturn(PETSC_SUCCESS);
  for (std::size_t side = 0; side < orders.size(); ++side) {
    IS ordering = own.orderings[own.is_cholesky ? 0 : side];
    const PetscInt* order = nullptr;
    PetscCall(ISGetIndices(ordering, &order));
    orders[side].assign(order, order + own.matrix->rmap->n);
    PetscCall(ISRestoreIndices(ordering, &order));
  }
  PetscCall(observe_rows(own.matrix, false, &version));
  PetscCall(build_from_rows(own.matrix, false, false, &own.placement.obstacle,
                            [&](const detail::Csr& csr, const NodeFinder& /*nodes*/) {
                              own.fill.emplace(csr.pattern, std::move(orders[0]),
                                               std::move(orders[1]), own.levels);
                              own.placement.entries = own.fill->offsets.back();
                            }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode factor_on_device(OwnFactors& own) {
  Mat A = own.matrix;
  SweepPlacement& placement = own.placement;
  RowsVersion version;

  PetscFunctionBegin;
  if (!has_rows_for_sweeps(A)) placement.obstacle = "the matrix has changed its type";
  if (!placement.obstacle.empty()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(observe_rows(A, true, &version));
  const bool is_as_before = object(A)->id == own.matrix_id && A->nonzerostate == own.pattern_state;
  if (!is_as_before) own.factors.reset();
  if (!own.factors && (!own.fill || !is_as_before)) PetscCall(find_fill(own));
  PetscCall(build_from_rows(
      A, placement.on_gpu, !own.factors && own.is_natural, &placement.obstacle,
      [&](const detail::Csr& given, const NodeFinder& find_nodes) {
        const detail::Place place = placement.place();
        const detail::PoolScope scope(place.space);
        if (given.pattern.entries != own.entries_of_matrix)
          throw std::invalid_argument("the matrix has changed its pattern");
        if (own.fill) own.filled.emplace(place.space, *std::exchange(own.fill, std::nullopt));
        const detail::SharedCsr csr =
            own.filled ? own.filled->with(place.space, given) : detail::SharedCsr(given);
        if (!own.factors) {
          const detail::Ranks alone;
          const detail::Numbering all(alone, csr.pattern.rows);
          sweeps::Nodes nodes = find_nodes(csr.pattern);
          if (own.is_cholesky && !has_symmetric_pattern(place.space, alone, {csr, all, all}))
            throw std::invalid_argument("the matrix's pattern is not symmetric");
          own.factors.emplace(place, csr.pattern, std::move(nodes), own.is_cholesky,
                              placement.limits());
          placement.require_gain(own.factors->sweeps());
        }
        eliminate_with_shifts(place, csr, own.info, own.is_cholesky, *own.factors);
        own.factors->accept(place, csr.pattern);
      }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode factor_numerically(Mat F, Mat A, const MatFactorInfo* info) {
  OwnFactors& own = own_factors(F);
  StageRun run{Stage::factorisation, false, "", 1, A->rmap->n};
  const auto factor = [&] {
    PetscFunctionBegin;
    PetscCall(during(Event::factor, [&] { return factor_on_device(own); }));
    own.matrix_id = object(A)->id;
    own.pattern_state = A->nonzerostate;
    own.values_state = object(A)->state;
    run.by_sptc = own.placement.obstacle.empty();
    run.how = run.by_sptc ? own.name() + own.placement.describe(own.factors->sweeps())
                          : own.placement.obstacle;
    if (!run.by_sptc) PetscFunctionReturn(hand_factors_to_petsc(F));
    F->assembled = F->preallocated = PETSC_TRUE;
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  };

  PetscFunctionBegin;
  PetscCall(own.refer_to(A));
  own.info = *info;
  PetscCall(summarised(Stage::factorisation, factor, [&] { return run; }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void install_own_functions(_MatOps& ops, bool is_cholesky) {
  (is_cholesky ? ops.choleskyfactornumeric : ops.lufactornumeric) = factor_numerically;
  ops.solve = solve_with_factors<false>;
  ops.solvetranspose = solve_with_factors<true>;
  // Without these PETSc makes do with the two above.
  ops.solveadd = ops.solvetransposeadd = nullptr;
  ops.matsolve = ops.matsolvetranspose = nullptr;
  ops.getinfo = factors_info;
  ops.view = view_factors;
  ops.getdiagonal = entry_by_petsc<&_MatOps::getdiagonal>;
  if (!is_cholesky) return;
  ops.getinertia = entry_by_petsc<&_MatOps::getinertia>;
  ops.forwardsolve = entry_by_petsc<&_MatOps::forwardsolve>;
  ops.backwardsolve = entry_by_petsc<&_MatOps::backwardsolve>;
}

/// Leaves an obstacle in the placement if the factors are to be PETSc's.
PetscErrorCode plan_factors(OwnFactors& own) {
  Mat A = own.matrix;
  PetscBool is_natural = PETSC_TRUE;

  PetscFunctionBegin;
  if (own.orderings[0] == nullptr || A->rmap->n != A->cmap->n) {
    own.placement.obstacle = "the matrix is not square, or has no ordering";
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  for (IS ordering : own.orderings) {
    if (ordering != nullptr && is_natural == PETSC_TRUE)
      PetscCall(ISIdentity(ordering, &is_natural));
  }
  PetscCall(place_sweeps(A, &own.placement));
  own.is_natural = is_natural == PETSC_TRUE;
  own.levels = static_cast<int>(own.info.levels);
  own.entries_of_matrix = own.placement.entries;
  own.matrix_id = object(A)->id;
  own.pattern_state = A->nonzerostate;
  if (own.placement.obstacle.empty()) PetscCall(find_fill(own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode factor_symbolically(Mat F, Mat A, const std::array<IS, 2>& orderings,
                                   const MatFactorInfo* info,
                                   const std::function<PetscErrorCode(Mat)>& stock_phase) {
  auto own = std::make_unique<OwnFactors>();
  const auto by_petsc = [&] {
    Mat aij = nullptr;
    const PetscErrorCode status = lend_as_aij(A, &aij);
    return status != PETSC_SUCCESS ? status : stock_phase(aij);
  };

  PetscFunctionBegin;
  if (PlainScope::is_open()) PetscFunctionReturn(by_petsc());
  if (F->ops->getinfo == factors_info) PetscCall(restore_functions(F));
  // Factors that PETSc has had keep functions that read its arrays.
  if (!has_rows_for_sweeps(A) || F->ops->solve != nullptr) PetscFunctionReturn(by_petsc());
  PetscCall(own->refer_to(A));
  for (IS ordering : orderings) PetscCall(PetscObjectReference(object(ordering)));
  own->orderings = orderings;
  own->info = *info;
  own->is_cholesky = F->factortype == MAT_FACTOR_ICC;
  PetscCall(plan_factors(*own));
  if (!own->placement.obstacle.empty()) {
    PetscFunctionReturn(summarised(Stage::factorisation, by_petsc, [&] {
      return StageRun{Stage::factorisation, false, own->placement.obstacle, 1, A->rmap->n};
    }));
  }
  own->functions = *F->ops;
  install_own_functions(*F->ops, own->is_cholesky);
  PetscCall(keep(object(F), factors_name, own.release()));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode symbolic_ilu(decltype(_MatOps::ilufactorsymbolic) displaced, Mat F, Mat A, IS rows,
                            IS columns, const MatFactorInfo* info) {
  return factor_symbolically(F, A, {rows, columns}, info,
                             [&](Mat aij) { return displaced(F, aij, rows, columns, info); });
}

PetscErrorCode symbolic_icc(decltype(_MatOps::iccfactorsymbolic) displaced, Mat F, Mat A,
                            IS ordering, const MatFactorInfo* info) {
  return factor_symbolically(F, A, {ordering, nullptr}, info,
                             [&](Mat aij) { return displaced(F, aij, ordering, info); });
}

PetscErrorCode get_incomplete_factors(Function<Mat, MatFactorType, Mat*> displaced, Mat A,
                                      MatFactorType type, Mat* F) {
  PetscFunctionBegin;
  PetscCall(displaced(A, type, F));
  if (*F == nullptr || !is_aijsptc(A) || is_guest(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(type == MAT_FACTOR_ILU ? (wrap<symbolic_ilu, 2>((*F)->ops->ilufactorsymbolic))
                                   : (wrap<symbolic_icc, 2>((*F)->ops->iccfactorsymbolic)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

bool takes_row_sources(decltype(_MatOps::ilufactorsymbolic) phase) {
  return is_wrapped<symbolic_ilu, 2>(phase);
}
bool takes_row_sources(decltype(_MatOps::iccfactorsymbolic) phase) {
  return is_wrapped<symbolic_icc, 2>(phase);
}
bool takes_row_sources(decltype(_MatOps::lufactornumeric) phase) {
  return phase == factor_numerically;
}

PetscErrorCode register_incomplete_factors() {
  PetscFunctionBegin;
  PetscCall(MatInitializePackage());
  for (const MatFactorType type : {MAT_FACTOR_ILU, MAT_FACTOR_ICC}) {
    Function<Mat, MatFactorType, Mat*> get = nullptr;
    PetscCall(MatSolverTypeGet(MATSOLVERPETSC, MATSEQAIJ, type, nullptr, nullptr, &get));
    PetscCall((wrap<get_incomplete_factors, 2>(get)));
    PetscCall(MatSolverTypeRegister(MATSOLVERPETSC, MATSEQAIJ, type, get));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
