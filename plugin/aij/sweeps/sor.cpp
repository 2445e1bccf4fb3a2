#include "aij/sweeps/sor.hpp"

#include "aij/aijsptc.hpp"
#include "aij/block_arrays.hpp"
#include "aij/sweeps/placement.hpp"
#include "petsc/solver_options.hpp"
#include "petsc/wrap.hpp"
#include "report/events.hpp"
#include "report/summary.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* relaxation_name = "sptc_relaxation";

/// The sweeps of one kind, or why there are none.
struct KeptSweeps {
  SweepPlacement placement;
  std::optional<sweeps::Relaxation> relaxation;
  /// The version of the values that it has, omega and the shift.
  std::tuple<std::int64_t, PetscReal, PetscReal> values{-1, 0, 0};
  double least_pivot = 0;
  bool has_bad_pivot = false;
};

/// Kept on the matrix.
struct Relaxations final : KokkosMemoryHolder {
  void release_memory() override { kinds.clear(); }

  /// The rows' owner, their pattern's version and -sptc_solvers, for which they were made.
  std::tuple<const void*, std::int64_t, SolversOption> pattern{};
  /// By direction, and whether inodes count.
  std::map<std::array<bool, 3>, KeptSweeps> kinds;
  /// PETSc stops using its inodes at once, but shows them until the next assembly.
  bool inodes_are_off = false;
};

PetscErrorCode get_relaxations(Mat A, Relaxations** kept) {
  return get_kept(object(A), relaxation_name, kept);
}

PetscErrorCode prepare_sweeps(Mat A, const SorCall& call, bool has_nodes, KeptSweeps& kept) {
  SweepPlacement& placement = kept.placement;
  const auto build = [&](const detail::Csr& csr, const NodeFinder& find_nodes) {
    const detail::Place place = placement.place();
    const detail::PoolScope scope(place.space);
    if (!kept.relaxation) {
      sweeps::Nodes nodes = find_nodes(csr.pattern);
      kept.least_pivot = nodes.ranges().widest > 1 ? 100 * PETSC_MACHINE_EPSILON : 0;
      kept.relaxation.emplace(place, csr.pattern, std::move(nodes), call.directions(),
                              placement.limits());
      placement.require_gain(kept.relaxation->sweeps());
    }
    kept.has_bad_pivot = kept.relaxation->take_values(place.space, csr, call.omega,
                                                      call.shift_of_diagonal()) <= kept.least_pivot;
  };

  PetscFunctionBegin;
  PetscCall(build_from_rows(A, placement.on_gpu, has_nodes && !kept.relaxation, &placement.obstacle,
                            build));
  if (!placement.obstacle.empty()) kept.relaxation.reset();
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode find_sweeps(Mat A, const SorCall& call, bool* has_nodes, KeptSweeps** found) {
  Relaxations* all = nullptr;
  PetscInt* inodes = nullptr;
  RowsVersion version;

  PetscFunctionBegin;
  PetscCall(get_relaxations(A, &all));
  if (is_aijsptc(A)) PetscCall(MatInodeGetInodeSizes(A, nullptr, &inodes, nullptr));
  *has_nodes =
      (inodes != nullptr || !is_aijsptc(A)) && !all->inodes_are_off && call.is_gauss_seidel();
  const auto has_any = [](const auto& kind) { return kind.second.relaxation.has_value(); };
  PetscCall(observe_rows(A, std::any_of(all->kinds.begin(), all->kinds.end(), has_any), &version));
  const std::tuple pattern(version.owner, version.pattern, solvers_option());
  if (std::exchange(all->pattern, pattern) != pattern) all->kinds.clear();

  const auto [entry, is_new] =
      all->kinds.try_emplace({call.directions().forward, call.directions().backward, *has_nodes});
  KeptSweeps& kept = *(*found = &entry->second);
  if (is_new) PetscCall(place_sweeps(A, &kept.placement));
  if (!kept.placement.obstacle.empty()) PetscFunctionReturn(PETSC_SUCCESS);
  if (is_new) PetscCall(observe_rows(A, true, &version));
  const std::tuple values(version.values, call.omega, call.shift);
  if (std::exchange(kept.values, values) != values)
    PetscCall(during(Event::factor, [&] { return prepare_sweeps(A, call, *has_nodes, kept); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Gives the summary's line, which says whether it was done.
PetscErrorCode try_relaxation(Mat A, Vec b, const SorCall& call, PetscInt outer, PetscInt inner,
                              Vec x, StageRun* run) {
  OperatorPtr op;
  KeptSweeps* kept = nullptr;
  detail::ArrivingCsr csr;
  bool has_nodes = false;

  PetscFunctionBegin;
  *run = {Stage::sweeps, false, "sptc has no Eisenstat's trick", 1, A->rmap->n};
  if ((call.flags & (SOR_EISENSTAT | SOR_APPLY_UPPER | SOR_APPLY_LOWER)) != 0 ||
      !(call.directions().forward || call.directions().backward))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(find_sweeps(A, call, &has_nodes, &kept));
  const SweepPlacement& placement = kept->placement;
  run->how = kept->has_bad_pivot ? "a pivot is zero or not finite" : placement.obstacle;
  // With inodes, aij has no inner iterations.
  const std::int64_t iterations = std::int64_t{outer} * (has_nodes ? 1 : inner);
  if (run->how.empty() && (iterations > 1 || !call.is_from_zero())) {
    PetscCall(get_operator(A, &op));
    PetscCall(fetch_csr(A, *op, placement.on_gpu, &csr, &run->how));
  }
  if (!run->how.empty()) PetscFunctionReturn(PETSC_SUCCESS);
  sweeps::Relaxation& relaxation = *kept->relaxation;
  const SweepBody body{[&](const double* right, double* result, int columns) {
                         relaxation.allow_floats(placement.place().space, sweeps_may_round());
                         relaxation.relax(placement.place(), csr.await(), right, result,
                                          call.is_from_zero(), iterations, {}, columns);
                       },
                       [&](int columns) { relaxation.reserve(placement.place().space, columns); }};
  const PetscErrorCode status =
      sweep_vectors(placement, b, x, !call.is_from_zero(), &run->by_sptc, body);
  if (op) op->gpu_copy.settle();
  PetscCall(status);
  if (summary_is_wanted())
    run->how = run->by_sptc ? "SOR " + placement.describe(kept->relaxation->sweeps())
                            : "the GPU has no room for the vectors";
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode relax(decltype(_MatOps::sor) displaced, Mat A, Vec b, PetscReal omega,
                     MatSORType flags, PetscReal shift, PetscInt outer, PetscInt inner, Vec x) {
  StageRun run{Stage::sweeps, false, ""};
  const auto by_petsc = [&] { return displaced(A, b, omega, flags, shift, outer, inner, x); };
  if (PlainScope::is_open() || !is_aijsptc(A)) return by_petsc();
  return summarised(
      Stage::sweeps,
      [&] {
        const PetscErrorCode status =
            try_relaxation(A, b, {omega, flags, shift}, outer, inner, x, &run);
        return status != PETSC_SUCCESS || run.by_sptc ? status : by_petsc();
      },
      [&] { return run; });
}

PetscErrorCode note_inode_option(Function<Mat, MatOption, PetscBool> displaced, Mat A,
                                 MatOption option, PetscBool value) {
  Relaxations* kept = nullptr;

  PetscFunctionBegin;
  PetscCall(displaced(A, option, value));
  if (option == MAT_USE_INODES) PetscCall(get_relaxations(A, &kept));
  if (kept != nullptr) kept->inodes_are_off = value == PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode relax_from_zero(Mat A, Vec b, SorCall call, Vec x, bool* is_done) {
  StageRun run{Stage::sweeps, false, ""};

  PetscFunctionBegin;
  call.flags = static_cast<MatSORType>(call.flags | SOR_ZERO_INITIAL_GUESS);
  PetscCall(summarised(
      Stage::sweeps, [&] { return try_relaxation(A, b, call, 1, 1, x, &run); },
      [&] {
        return StageRun{Stage::sweeps, run.by_sptc, run.how, run.by_sptc || !may_use_gpu() ? 1 : 0};
      }));
  *is_done = run.by_sptc;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode install_sor(Mat block) {
  PetscFunctionBegin;
  PetscCall((wrap<relax, 4>(block->ops->sor)));
  PetscCall((wrap<note_inode_option, 4>(block->ops->setoption)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
