#include "operator.hpp"

#include "narrowing.hpp"
#include "options.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* composed_name = "sptc_operator";

}  // namespace

Operator::Operator(Options options) : Tracked(options) {}

Operator::~Operator() { record(); }

detail::Plan& Operator::plan(Mat block, bool transposed) {
  const Version now{object(block)->id, block->nonzerostate, object(block)->state};
  if (now.id != version_.id || now.pattern != version_.pattern) {
    release_formats();
  } else if (now.values != version_.values) {
    values_changed();
  }
  version_ = now;
  const Precision precision = precision_in_force(options().precision);
  return plans_
      .try_emplace({transposed, precision}, Options{options().method, precision}, transposed)
      .first->second;
}

std::vector<Use> Operator::uses() const {
  std::vector<Use> all;
  if (off_diagonal) return all;
  for (const auto& [kind, plan] : plans_)
    all.push_back({kind.first, kind.second, plan.report(), plan.own_products()});
  return all;
}

void Operator::values_changed() {
  for (auto& [kind, plan] : plans_) plan.values_changed();
}

void Operator::release_formats() {
  for (auto& [kind, plan] : plans_) plan.pattern_changed();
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
  Options options;
  PetscCall(read_mat_options(A, &options));
  *found = std::make_shared<Operator>(options);
  PetscCall(set_operator(A, *found));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode set_operator(Mat A, const OperatorPtr& shared) {
  return keep(object(A), composed_name, shared ? new OperatorPtr(shared) : nullptr);
}

}  // namespace sptc::plugin
