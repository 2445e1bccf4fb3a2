#include "aij/operator.hpp"

#include "aij/aijsptc.hpp"
#include "aij/host_arrays.hpp"
#include "aij/solves.hpp"
#include "petsc/options.hpp"
#include "report/narrowing.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* composed_name = "sptc_operator";

}  // namespace

Operator::Operator(MatOptions options) : Tracked(options) {}

void Operator::observe(Mat block) {
  const Version now{object(block)->id, block->nonzerostate, object(block)->state};
  if (now.id != version_.id || now.pattern != version_.pattern) {
    pattern_changed();
  } else if (now.values != version_.values) {
    values_changed();
  }
  version_ = now;
}

PetscErrorCode Operator::observe_closely(Mat block) {
  detail::Csr csr;

  PetscFunctionBegin;
  observe(block);
  if (!is_exposed(block) || (current_solve() != 0 && current_solve() == read_in_solve_))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(host_csr(block, &csr));
  const detail::Checksums now = detail::checksums_of(csr);
  if (pattern_checksum_.value_or(now.pattern) != now.pattern) pattern_changed();
  if (values_checksum_ != now.values) values_changed();
  pattern_checksum_ = now.pattern;
  values_checksum_ = now.values;
  read_in_solve_ = current_solve();
  PetscFunctionReturn(PETSC_SUCCESS);
}

void Operator::values_changed() {
  for (auto& [kind, plan] : plans_) plan.values_changed();
  gpu_copy.values_changed();
  values_checksum_.reset();
  read_in_solve_ = 0;
  ++values_version_;
}

void Operator::pattern_changed() {
  values_changed();
  for (auto& [kind, plan] : plans_) plan.pattern_changed();
  gpu_copy.release();
  pattern_checksum_.reset();
  ++pattern_version_;
}

detail::Plan& Operator::plan(Mat block, bool transposed, bool dense) {
  observe(block);
  const Precision precision = precision_in_force(options().precision);
  const Options asked{dense ? options().spmm_method : options().method, precision,
                      options().reorder};
  return plans_
      .try_emplace({dense, transposed, precision}, asked, transposed,
                   may_use_gpu() && !is_guest(block) ? "the host" : "")
      .first->second;
}

void Operator::release_unused_copy() {
  if (!gpu_copy.was_written_in_place() &&
      std::none_of(plans_.begin(), plans_.end(),
                   [](const auto& each) { return each.second.holds_format(); }))
    gpu_copy.release();
}

void Operator::release_copy_unless_values_change() {
  const auto reads_copy = [](const auto& each) {
    return each.second.holds_format() && detail::is_spmm_only(each.second.report().method);
  };
  if (gpu_copy.uploads() <= 1 && !gpu_copy.was_written_in_place() &&
      std::none_of(plans_.begin(), plans_.end(), reads_copy))
    gpu_copy.release();
}

void Operator::release_memory() {
  pattern_changed();
  halo.release_memory();
  dense_work = {};
  if (coo.list) coo.list->release_memory();
}

void Operator::forget_uses() {
  plans_.clear();
  halo.assembly = {};
}

std::vector<Use> Operator::uses() const {
  std::vector<Use> all;
  if (off_diagonal) return all;
  std::int64_t shared_bytes = gpu_copy.bytes();
  for (const auto& [kind, plan] : plans_) {
    const auto [dense, transposed, precision] = kind;
    all.push_back({transposed, precision, plan.report(), plan.own_products(), false, dense});
    if (plan.holds_format()) all.back().report.extra_bytes += std::exchange(shared_bytes, 0);
  }
  return all;
}

PetscErrorCode find_operator(Mat A, OperatorPtr* found) {
  OperatorPtr* held = nullptr;

  PetscFunctionBegin;
  PetscCall(find_kept(object(A), composed_name, &held));
  *found = held != nullptr ? *held : nullptr;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode get_operator(Mat A, OperatorPtr* found) {
  PetscFunctionBegin;
  PetscCall(find_operator(A, found));
  if (*found) PetscFunctionReturn(PETSC_SUCCESS);
  MatOptions options;
  PetscCall(read_mat_options(A, &options));
  *found = std::make_shared<Operator>(options);
  PetscCall(set_operator(A, *found));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode set_operator(Mat A, const OperatorPtr& shared) {
  return keep(object(A), composed_name, shared ? new OperatorPtr(shared) : nullptr);
}

}  // namespace sptc::plugin
