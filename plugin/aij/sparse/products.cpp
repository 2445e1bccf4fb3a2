#include "aij/sparse/products.hpp"

#include <sptc/product/placement.hpp>
#include <sptc/sparse/pattern_hash.hpp>
#include <sptc/spgemm/chain.hpp>

#include "aij/aijsptc.hpp"
#include "aij/block_arrays.hpp"
#include "aij/resident.hpp"
#include "aij/sparse/result.hpp"
#include "petsc/ranks.hpp"
#include "petsc/solver_options.hpp"
#include "report/events.hpp"
#include "report/summary.hpp"

namespace sptc::plugin {
namespace {

using detail::spgemm::Chain;

constexpr const char* plan_name = "sptc_sparse_product";

/// PETSc's own products make others of their parts, and change those behind their backs.
bool petsc_is_multiplying = false;

struct ProductCall {
  MatProductType type;
  Mat A;
  Mat B;
  Mat C;

  /// From left to right, and whether each is transposed.
  std::vector<std::pair<Mat, bool>> factors() const {
    switch (type) {
      case MATPRODUCT_AtB:
        return {{A, true}, {B, false}};
      case MATPRODUCT_ABt:
        return {{A, false}, {B, true}};
      case MATPRODUCT_PtAP:
        return {{B, true}, {A, false}, {B, false}};
      case MATPRODUCT_RARt:
        return {{B, false}, {A, false}, {B, true}};
      case MATPRODUCT_ABC:
        return {{A, false}, {B, false}, {C, false}};
      default:
        return {{A, false}, {B, false}};
    }
  }

  bool has_only(bool (*passes)(Mat)) const {
    const auto all = factors();
    return std::all_of(all.begin(), all.end(), [&](auto each) { return passes(each.first); });
  }
};

ProductCall call_of(Mat result) {
  const Mat_Product& product = *result->product;
  return {product.type, product.A, product.B, product.C};
}

PetscLayout rows_of(const std::pair<Mat, bool>& factor) {
  return factor.second ? factor.first->cmap : factor.first->rmap;
}

PetscLayout columns_of(const std::pair<Mat, bool>& factor) {
  return rows_of({factor.first, !factor.second});
}

/// The rows of all the factors; those of one that comes twice are read once.
class Factors {
 public:
  PetscErrorCode fetch(const ProductCall& call, bool on_gpu) {
    PetscFunctionBegin;
    factors_ = call.factors();
    for (const auto& [matrix, is_transposed] : factors_) {
      if (rows_.count(matrix) == 0) PetscCall(rows_[matrix].fetch(matrix, on_gpu));
      rows_[matrix].add_pattern_marks(marks);
    }
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  std::vector<detail::spgemm::Factor> get(const detail::Space& space) const {
    std::map<Mat, detail::RankRows> read;
    std::vector<detail::spgemm::Factor> all;
    for (const auto& [matrix, is_transposed] : factors_) {
      if (read.count(matrix) == 0) read[matrix] = rows_.at(matrix).get(space);
      all.push_back({read[matrix], is_transposed});
    }
    return all;
  }

  std::vector<std::int64_t> marks;

 private:
  std::vector<std::pair<Mat, bool>> factors_;
  std::map<Mat, FactorRows> rows_;
};

/// Kept on the result. The chain is a cache.
struct SparsePlan final : KokkosMemoryHolder {
  SparsePlan(Mat result, bool gpu) : owner(result), on_gpu(gpu) {}
  void release_memory() override { chain.reset(); }

  /// A duplicate starts out with the composed objects of its original.
  Mat owner;
  bool on_gpu;
  /// Of multigrid, whose cycle will want it on the GPU.
  bool is_level = false;
  std::optional<Chain> chain;
  /// Of the factors' patterns when the chain was made.
  std::vector<std::int64_t> marks;
  /// Of the result as sptc filled it.
  std::uint64_t pattern_hash = 0;
  PetscObjectState nonzero_state = 0;
};

/// For a result that can no longer be had on its plan: PETSc makes a new one, and it is copied.
PetscErrorCode multiply_anew_by_petsc(const ProductCall& call, Mat result) {
  Mat fresh = nullptr;

  PetscFunctionBegin;
  for (Mat matrix : {call.A, call.B, call.C, result}) PetscCall(bring_to_host(matrix));
  PetscCall(MatProductCreate(call.A, call.B, call.C, &fresh));
  PetscCall(MatProductSetType(fresh, call.type));
  PetscCall(MatProductSetFromOptions(fresh));
  PetscCall(with_value(petsc_is_multiplying, true, [&] { return MatProductSymbolic(fresh); }));
  PetscCall(MatProductNumeric(fresh));
  PetscCall(copy_entries(fresh, result));
  PetscCall(MatDestroy(&fresh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode sum_by_plan(const ProductCall& call, Mat result, SparsePlan& plan,
                           std::string* obstacle) {
  const MpiRanks ranks(result);
  Factors factors;
  detail::RankRows rows;

  PetscFunctionBegin;
  PetscCall(try_to_start(plan.on_gpu, obstacle));
  if (!call.has_only(can_be_factor)) *obstacle = "a factor has another type";
  if (result->nonzerostate != plan.nonzero_state) *obstacle = "the result's pattern has changed";
  if (obstacle->empty()) PetscCall(factors.fetch(call, plan.on_gpu));
  std::optional<detail::PoolScope> scope;
  *obstacle = ranks.attempt([&] {
    if (!obstacle->empty()) throw std::runtime_error(*obstacle);
    const detail::Place place{space_of(plan.on_gpu)};
    scope.emplace(place.space);
    const auto given = factors.get(place.space);
    if (ranks.sum(!plan.chain || plan.marks != factors.marks ? 1 : 0) > 0) {
      plan.chain.reset();
      Chain chain(place, ranks, given);
      if (pattern_hash(place.space, ranks, chain.pattern()) != plan.pattern_hash)
        throw std::runtime_error("the factors' patterns have changed");
      plan.chain = std::move(chain);
      plan.marks = factors.marks;
    }
    rows = plan.chain->evaluate(place, ranks, given);
  });
  if (!obstacle->empty()) PetscFunctionReturn(PETSC_SUCCESS);
  if (is_resident(result)) {
    resident_of(result).take_values(std::move(rows));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(write_values(result, space_of(plan.on_gpu), rows.local.own_values.data()));
  if (plan.on_gpu) PetscCall(PetscLogGpuToCpu(rows.local.own_values.bytes()));
  if (plan.on_gpu && plan.is_level && is_aijsptc(result) && !is_guest(result))
    PetscCall(spare_upload(result, rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

StageRun product_run(Mat result, const SparsePlan* plan, const std::string& obstacle) {
  return {Stage::sparse_products, obstacle.empty(),
          obstacle.empty()
              ? plan->chain->describe() + ", on " + (plan->on_gpu ? "the GPU" : "the host")
              : obstacle,
          1, result->rmap->N};
}

PetscErrorCode sum_sparse_product(const ProductCall& call, Mat result) {
  SparsePlan* plan = nullptr;
  std::string obstacle;

  PetscFunctionBegin;
  PetscCall(find_kept(object(result), plan_name, &plan));
  if (plan == nullptr || plan->owner != result) obstacle = "the result is a copy of another";
  const auto run = [&] {
    PetscFunctionBegin;
    if (obstacle.empty()) {
      PetscCall(during(Event::sparse_product,
                       [&] { return sum_by_plan(call, result, *plan, &obstacle); }));
    }
    if (!obstacle.empty()) PetscCall(multiply_anew_by_petsc(call, result));
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  };
  PetscCall(
      summarised(Stage::sparse_products, run, [&] { return product_run(result, plan, obstacle); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode numeric_sparse_product(Mat result) {
  return sum_sparse_product(call_of(result), result);
}

/// PETSc calls these directly for the parts of a product whose factors have mixed types.
template <MatProductType Type>
PetscErrorCode numeric_of_two(Mat A, Mat B, Mat result) {
  return sum_sparse_product({Type, A, B, nullptr}, result);
}

PetscErrorCode keep_plan(Mat result, std::unique_ptr<SparsePlan> plan) {
  plan->nonzero_state = result->nonzerostate;
  result->ops->productnumeric = numeric_sparse_product;
  if (!is_resident(result)) {
    const MatProductType type = result->product->type;
    if (type == MATPRODUCT_AB) result->ops->matmultnumeric = numeric_of_two<MATPRODUCT_AB>;
    if (type == MATPRODUCT_AtB)
      result->ops->transposematmultnumeric = numeric_of_two<MATPRODUCT_AtB>;
    if (type == MATPRODUCT_ABt)
      result->ops->mattransposemultnumeric = numeric_of_two<MATPRODUCT_ABt>;
  }
  return keep(object(result), plan_name, plan.release());
}

/// Collective. Empty if sptc is to try it.
PetscErrorCode why_petsc_has_product(const ProductCall& call, Mat result, std::string* obstacle) {
  const auto factors = call.factors();
  const bool is_forced = solvers_option() == SolversOption::always;
  PetscLogDouble entries = 0;
  MatInfo info;
  PetscBool alike = PETSC_TRUE;

  PetscFunctionBegin;
  if (!sparse_products_are_served) *obstacle = "sptc multiplies sparse matrices of doubles only";
  if (solvers_option() == SolversOption::never) *obstacle = "-sptc_solvers is never";
  if (!is_forced && !may_use_gpu()) *obstacle = "they gain only on a GPU";
  if (object(result)->type_name != nullptr && (family_of(result) == nullptr || is_guest(result)))
    *obstacle = "the result has another type";
  if (result->force_diagonals == PETSC_TRUE) *obstacle = "the result is to have a whole diagonal";
  if (!obstacle->empty()) PetscFunctionReturn(PETSC_SUCCESS);
  for (std::size_t i = 0; i < factors.size(); ++i) {
    PetscCall(MatGetInfo(factors[i].first, MAT_GLOBAL_SUM, &info));
    entries += info.nz_used;
    if (i > 0 && alike == PETSC_TRUE)
      PetscCall(PetscLayoutCompare(columns_of(factors[i - 1]), rows_of(factors[i]), &alike));
  }
  if (alike == PETSC_FALSE) *obstacle = "the factors are not divided alike among the ranks";
  if (!is_forced && !uses_gpu_at_any_size() &&
      entries < static_cast<double>(detail::least_entries_for_upload) * call.A->rmap->size)
    *obstacle = "they are too small to repay a copy on the GPU";
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode plan_sparse_product(const ProductCall& call, Mat result, std::string* obstacle) {
  const MpiRanks ranks(result);
  auto plan = std::make_unique<SparsePlan>(result, may_use_gpu());
  Factors factors;
  HostRows pattern;

  PetscFunctionBegin;
  PetscCall(try_to_start(plan->on_gpu, obstacle));
  if (obstacle->empty()) PetscCall(factors.fetch(call, plan->on_gpu));
  *obstacle = ranks.attempt([&] {
    if (!obstacle->empty()) throw std::runtime_error(*obstacle);
    const detail::Place place{space_of(plan->on_gpu)};
    const detail::PoolScope scope(place.space);
    const detail::RankRows& rows =
        plan->chain.emplace(place, ranks, factors.get(place.space)).pattern();
    plan->pattern_hash = pattern_hash(place.space, ranks, rows);
    pattern = {place.space, rows};
  });
  if (!obstacle->empty()) PetscFunctionReturn(PETSC_SUCCESS);
  if (plan->on_gpu) PetscCall(PetscLogGpuToCpu(pattern.bytes()));
  plan->marks = factors.marks;
  PetscLayout rows = rows_of(call.factors().front());
  PetscLayout columns = columns_of(call.factors().back());
  const auto symbolic = result->ops->productsymbolic;
  PetscCall(MatSetSizes(result, rows->n, columns->n, rows->N, columns->N));
  if (rows->bs > 1 || columns->bs > 1)
    PetscCall(MatSetBlockSizes(result, std::abs(rows->bs), std::abs(columns->bs)));
  if (object(result)->type_name == nullptr)
    PetscCall(MatSetType(result, object(call.A)->type_name));
  PetscCall(fill_matrix(result, pattern));
  result->ops->productsymbolic = symbolic;
  PetscCall(keep_plan(result, std::move(plan)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode symbolic_sparse_product(Mat C, const std::function<PetscErrorCode()>& by_petsc) {
  const ProductCall call = call_of(C);
  std::string obstacle;

  PetscFunctionBegin;
  PetscCall(keep<SparsePlan>(object(C), plan_name, nullptr));
  // Of a guest's products, only those of gamg's levels are ours.
  const auto is_served = [](Mat A) { return can_be_factor(A) && !is_guest(A); };
  if (petsc_is_multiplying || PlainScope::is_open() || !call.has_only(is_served))
    PetscFunctionReturn(with_value(petsc_is_multiplying, true, by_petsc));
  const auto run = [&] {
    PetscFunctionBegin;
    PetscCall(why_petsc_has_product(call, C, &obstacle));
    if (obstacle.empty()) {
      PetscCall(
          during(Event::sparse_product, [&] { return plan_sparse_product(call, C, &obstacle); }));
    }
    if (!obstacle.empty()) PetscCall(with_value(petsc_is_multiplying, true, by_petsc));
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  };
  PetscCall(summarised(Stage::sparse_products, run, [&] {
    SparsePlan* plan = nullptr;
    static_cast<void>(find_kept(object(C), plan_name, &plan));
    return product_run(C, plan, obstacle);
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode mark_as_galerkin_product(Mat C, Mat A, Mat P, bool on_gpu,
                                        std::uint64_t pattern_hash) {
  auto plan = std::make_unique<SparsePlan>(C, on_gpu);
  Factors factors;

  PetscFunctionBegin;
  PetscCall(MatProductCreateWithMat(A, P, nullptr, C));
  PetscCall(MatProductSetType(C, MATPRODUCT_PtAP));
  PetscCall(factors.fetch(call_of(C), on_gpu));
  plan->marks = factors.marks;
  plan->pattern_hash = pattern_hash;
  plan->is_level = true;
  C->symmetric = A->symmetric;
  C->spd = A->spd;
  PetscCall(keep_plan(C, std::move(plan)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
