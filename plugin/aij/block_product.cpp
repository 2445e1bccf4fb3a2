#include "aij/block_product.hpp"

#include <array>
#include <climits>

#include <sptc/product/placement.hpp>

#include "aij/aijsptc.hpp"
#include "aij/block_arrays.hpp"
#include "aij/host_arrays.hpp"
#include "aij/solves.hpp"
#include "petsc/solver_options.hpp"
#include "report/events.hpp"

namespace sptc::plugin {
namespace {

enum class Urgency {
  low,          ///< `auto` may put its work off
  now,          ///< it decides now
  at_any_size,  ///< and the operands are on the GPU already
  insistent,    ///< and a format is to be built even if it does not pay
};

PetscErrorCode describe_problem(Mat A, const detail::Vectors& several, detail::Problem* problem) {
  MatInfo info;

  PetscFunctionBegin;
  PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  // The GPU's age is not known before it has started.
  *problem = {A->rmap->n,        A->cmap->n,       static_cast<std::int64_t>(info.nz_used),
              sizeof(PetscReal), sizeof(PetscInt), may_use_gpu(),
              INT_MAX,           several};
  PetscFunctionReturn(PETSC_SUCCESS);
}

const char* device_of_csr(Mat A) { return is_guest(A) ? "the GPU" : "the host"; }

/// None of these reasons needs Kokkos, or the arrays.
std::string why_no_format(Mat A, Method method, const detail::Problem& problem, Urgency urgency) {
  if (!scalars_are_served) return unserved_scalars;
  if (method == Method::csr) return "it was asked for";
  if (method != Method::automatic || urgency == Urgency::insistent) return "";
  if (may_use_gpu() && !is_guest(A) && urgency != Urgency::at_any_size &&
      problem.entries < detail::least_entries_for_upload)
    return "fewer than " + std::to_string(detail::least_entries_for_upload) +
           " entries would not repay a copy on the GPU";
  return detail::why_only_csr(problem);
}

/// For `tune`, on vectors of its own.
PetscErrorCode trial_product(Mat A, bool transposed, std::array<Vec, 2>& vectors) {
  PetscFunctionBegin;
  if (vectors[0] == nullptr) PetscCall(MatCreateVecs(A, vectors.data(), &vectors[1]));
  PetscCall(stock_product(A, transposed, vectors[transposed ? 1 : 0], nullptr,
                          vectors[transposed ? 0 : 1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode build(Mat A, Operator& op, detail::Plan& plan, const detail::Problem& problem) {
  detail::ArrivingCsr csr;
  std::string failure;
  std::array<Vec, 2> vectors{};
  PetscErrorCode trials = PETSC_SUCCESS;
  const auto by_petsc = [&](void* /*spare_y*/) {
    const std::int64_t count = std::max<std::int64_t>(problem.vectors.count, 1);
    for (std::int64_t c = 0; c < count && trials == PETSC_SUCCESS; ++c)
      trials = trial_product(A, plan.transposed(), vectors);
  };

  PetscFunctionBegin;
  PetscCall(fetch_csr(A, op, problem.gpu, &csr, &failure));
  if (!failure.empty()) plan.decline(problem, device_of_csr(A), failure);
  const PetscErrorCode status =
      guarded([&] { plan.prepare(space_of(problem.gpu), csr, by_petsc, problem.vectors); });
  op.gpu_copy.settle();
  op.release_unused_copy();
  for (Vec& v : vectors) PetscCall(VecDestroy(&v));
  PetscCall(trials);
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode review(Mat A, Operator& op, detail::Plan& plan) {
  detail::ArrivingCsr csr;
  std::string failure;

  PetscFunctionBegin;
  plan.forgo_review();
  PetscCall(fetch_csr(A, op, true, &csr, &failure));
  const PetscErrorCode status = guarded([&] {
    if (failure.empty()) plan.review(space_of(true), csr);
  });
  op.gpu_copy.settle();
  op.release_unused_copy();
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode renew(Mat A, Operator& op, detail::Plan& plan, Urgency urgency,
                     const detail::Vectors& several) {
  detail::Problem problem;

  PetscFunctionBegin;
  if (uses_gpu_at_any_size()) urgency = Urgency::at_any_size;
  if (solvers_option() == SolversOption::always && current_solve() != 0 && several.count == 0 &&
      plan.options().method == Method::automatic) {
    urgency = Urgency::insistent;
    plan.insist();
  }
  PetscCall(describe_problem(A, several, &problem));
  std::string obstacle = why_no_format(A, plan.options().method, problem, urgency);
  if (obstacle.empty() && urgency == Urgency::low &&
      (problem.gpu && !is_guest(A) ? plan.postpones_upload(problem)
                                   : plan.postpones(problem, device_of_csr(A))))
    PetscFunctionReturn(PETSC_SUCCESS);
  if (obstacle.empty()) PetscCall(try_to_start(problem.gpu, &obstacle));
  if (!obstacle.empty()) {
    plan.decline(problem, device_of_csr(A), obstacle);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (!plan.holds_format()) PetscCall(op.observe_closely(A));
  PetscCall(during(Event::set_up, [&] { return build(A, op, plan, problem); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode prepare(Mat A, Operator& op, detail::Plan& plan, Urgency urgency,
                       const detail::Vectors& several = {}) {
  PetscFunctionBegin;
  if (plan.holds_format()) PetscCall(op.observe_closely(A));
  if (plan.stale()) PetscCall(renew(A, op, plan, urgency, several));
  // A solver fuses its own work into the products of the first format, which gains more.
  if (current_solve() != 0) plan.forgo_review();
  if (plan.is_due_for_review())
    PetscCall(during(Event::set_up, [&] { return review(A, op, plan); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

bool is_lone_and_exposed(Mat block, const Operator& op) {
  return op.options().method == Method::automatic && current_solve() == 0 && is_exposed(block);
}

PetscErrorCode bypass(Mat block, detail::Plan& plan, const char* reason,
                      const detail::Vectors& vectors) {
  detail::Problem problem;

  PetscFunctionBegin;
  if (plan.report().reason == reason) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(describe_problem(block, vectors, &problem));
  plan.bypass(problem, device_of_csr(block), reason);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode prepare_for_one(Operator& op, const VectorProduct& p, detail::Plan& plan,
                               bool* is_ours) {
  const auto vectors = {p.x, p.addend, p.y};
  bool is_there = false;

  PetscFunctionBegin;
  *is_ours = false;
  if (!plan.stale() && !plan.has_format()) PetscFunctionReturn(PETSC_SUCCESS);
  if (is_guest(p.A) && !std::all_of(vectors.begin(), vectors.end(),
                                    [](Vec v) { return v == nullptr || is_device_vector(v); }))
    PetscFunctionReturn(bypass(p.A, plan, "its vectors are not on the GPU"));
  if (is_lone_and_exposed(p.A, op)) {
    PetscFunctionReturn(bypass(p.A, plan,
                               "the program can write to its values unseen, and outside a solve "
                               "each product would have to read them first"));
  }
  if (plan.stale() && !is_guest(p.A)) PetscCall(is_on_gpu(p.x, &is_there));
  PetscCall(prepare(p.A, op, plan, is_there ? Urgency::now : Urgency::low));
  *is_ours = plan.has_format();
  if (*is_ours && may_use_gpu()) PetscCall(reserve_on_gpu(vectors, is_ours));
  if (!*is_ours && plan.has_format())
    PetscCall(bypass(p.A, plan, "the GPU has no room for its vectors"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode apply_plan(Mat block, detail::Plan& plan, const Arrays& arrays, bool adds) {
  detail::Operands operands{1, arrays.x, adds ? 1.0 : 0.0, arrays.addend, arrays.y};
  if (dot_request != nullptr && dot_request->matrix == block && !plan.transposed()) {
    dot_request->count = plan.format()->dot_parts();
    if (dot_request->count > 0) operands.dot_parts = dot_request->parts;
  }
  const bool on_gpu = may_use_gpu();

  return during(Event::mult, [&] {
    MatInfo info;

    PetscFunctionBegin;
    PetscCall(logged(on_gpu, [&] { plan.apply(space_of(on_gpu), operands); }));
    PetscCall(MatGetInfo(block, MAT_LOCAL, &info));
    PetscCall(log_flops(on_gpu, 2 * info.nz_used));
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  });
}

PetscErrorCode block_product(Operator& op, const VectorProduct& p) {
  const std::int64_t staged = staged_vectors();
  detail::Plan& plan = op.plan(p.A, p.transposed);
  bool is_ours = false;

  PetscFunctionBegin;
  PetscCall(prepare_for_one(op, p, plan, &is_ours));
  if (!is_ours) {
    plan.count();
    PetscFunctionReturn(stock_product(p.A, p.transposed, p.x, p.addend, p.y));
  }
  PetscCall(with_arrays(may_use_gpu(), p.x, p.addend, p.y, [&](const Arrays& arrays) {
    return apply_plan(p.A, plan, arrays, p.addend != nullptr);
  }));
  if (staged_vectors() > staged) ++op.staged_products;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode prepare_for_several(Mat block, Operator& op, detail::Plan& plan,
                                   const detail::Vectors& vectors) {
  return prepare(block, op, plan, is_guest(block) ? Urgency::low : Urgency::at_any_size, vectors);
}

PetscErrorCode prepare_for_cycle(Mat block, Operator& op) {
  detail::Plan& plan = op.plan(block, false);
  const PetscErrorCode status = prepare(block, op, plan, Urgency::at_any_size);
  plan.forgo_review();
  return status;
}

PetscErrorCode prepare_for_report(Mat block, Operator& op) {
  return prepare(block, op, op.plan(block, false), Urgency::now);
}

}  // namespace sptc::plugin
