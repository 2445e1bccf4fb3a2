#include "operator.hpp"

#include "options.hpp"
#include "summary.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* composed_name = "sptc_operator";
Precision precision_in_force = Precision::native;

}  // namespace

Operator::Operator(Options options) : options_(options) { enrol(this); }

Operator::~Operator() { retire(this); }

void Operator::set_options(const Options& options) {
  if (options.method == options_.method && options.precision == options_.precision) return;
  retire(this);
  plans_.clear();
  options_ = options;
  enrol(this);
}

detail::Plan& Operator::plan(Mat block, bool transposed) {
  const Version now{object(block)->id, block->nonzerostate, object(block)->state};
  if (now.id != version_.id || now.pattern != version_.pattern) {
    release_formats();
  } else if (now.values != version_.values) {
    values_changed();
  }
  version_ = now;
  Precision precision =
      precision_in_force == Precision::native ? options_.precision : precision_in_force;
  if (precision == detail::resolve(Precision::native, sizeof(PetscReal)))
    precision = Precision::native;
  return plans_
      .try_emplace({transposed, precision}, Options{options_.method, precision}, transposed)
      .first->second;
}

void Operator::name_after(Mat A) {
  if (!label_.empty()) return;
  const char* name = object(A)->name != nullptr ? object(A)->name : object(A)->prefix;
  label_ = std::to_string(A->rmap->N) + " x " + std::to_string(A->cmap->N);
  if (name != nullptr) label_.append(" (").append(name).append(")");
}

void Operator::values_changed() {
  for (auto& [kind, plan] : plans_) plan.values_changed();
}

void Operator::release_formats() {
  for (auto& [kind, plan] : plans_) plan.pattern_changed();
}

PetscErrorCode find_operator(Mat A, OperatorPtr* found) {
  PetscObject container = nullptr;
  void* held = nullptr;

  PetscFunctionBegin;
  PetscCall(PetscObjectQuery(object(A), composed_name, &container));
  if (container != nullptr)
    PetscCall(PetscContainerGetPointer(reinterpret_cast<PetscContainer>(container), &held));
  *found = held != nullptr ? *static_cast<OperatorPtr*>(held) : nullptr;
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
  PetscContainer container = nullptr;

  PetscFunctionBegin;
  if (shared) {
    PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
    PetscCall(own(container, new OperatorPtr(shared)));
  }
  PetscCall(PetscObjectCompose(object(A), composed_name, object(container)));
  PetscCall(PetscContainerDestroy(&container));
  PetscFunctionReturn(PETSC_SUCCESS);
}

NarrowScope::NarrowScope(Precision precision) : outer_(precision_in_force) {
  if (precision != Precision::native) precision_in_force = precision;
}

NarrowScope::~NarrowScope() { precision_in_force = outer_; }

bool is_narrow(Precision precision) {
  return precision > detail::resolve(Precision::native, sizeof(PetscReal));
}

}  // namespace sptc::plugin
