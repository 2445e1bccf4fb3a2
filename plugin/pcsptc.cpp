#include "pcsptc.hpp"

#include <petsc/private/pcimpl.h>

#include <array>

#include "aijsptc.hpp"
#include "narrowing.hpp"
#include "options.hpp"
#include "petscsptc.h"
#include "restarts.hpp"
#include "stencil/matrix.hpp"

namespace sptc::plugin {
namespace {

struct Wrapper {
  PC inner = nullptr;
  Precision precision = Precision::native;
};

Wrapper& wrapper_of(PC pc) { return *static_cast<Wrapper*>(pc->data); }

/// The inner preconditioner has the same prefix, so that it keeps its usual options.
PetscErrorCode pass_settings(PC pc) {
  PC inner = wrapper_of(pc).inner;
  PetscBool differences = PETSC_FALSE;
  void* context = nullptr;

  PetscFunctionBegin;
  PetscCall(PetscObjectSetOptions(object(inner), object(pc)->options));
  PetscCall(PCSetOptionsPrefix(inner, object(pc)->prefix));
  if (inner->dm != pc->dm) PetscCall(PCSetDM(inner, pc->dm));
  if (pc->useAmat == PETSC_TRUE) PetscCall(PCSetUseAmat(inner, PETSC_TRUE));
  PetscCall(PCSetErrorIfFailure(inner, pc->erroriffailure));
  PetscCall(PCGetApplicationContext(pc, &context));
  PetscCall(PCSetApplicationContext(inner, context));
  // A finite-difference operator would be ruined if products inside its function were rounded.
  if (pc->mat != nullptr && is_narrow(wrapper_of(pc).precision)) {
    PetscCall(PetscObjectTypeCompare(object(pc->mat), MATMFFD, &differences));
  }
  if (pc->pmat != nullptr)
    PetscCall(PCSetOperators(inner, differences == PETSC_TRUE ? pc->pmat : pc->mat, pc->pmat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// A DM or the program may have made the levels, in which case they derive from no matrix of ours.
PetscErrorCode adopt_levels(PC inner, const MatOptions& options) {
  PetscInt levels = 0;

  PetscFunctionBegin;
  PetscCall(PCMGGetLevels(inner, &levels));
  for (PetscInt level = 0; level < levels; ++level) {
    KSP smoother = nullptr;
    std::array<Mat, 4> matrices{};
    PetscCall(PCMGGetSmoother(inner, level, &smoother));
    PetscCall(KSPGetOperators(smoother, &matrices[0], &matrices[1]));
    if (level > 0) PetscCall(PCMGGetInterpolation(inner, level, &matrices[2]));
    if (level > 0) PetscCall(PCMGGetRestriction(inner, level, &matrices[3]));
    for (Mat A : matrices) {
      if (A != nullptr) PetscCall(adopt(A, options));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Calls one of PETSc's functions on the inner preconditioner, at the narrow precision.
template <auto Function, class... Arguments>
PetscErrorCode forward(PC pc, Arguments... arguments) {
  PC inner = wrapper_of(pc).inner;
  const NarrowScope scope(wrapper_of(pc).precision);

  PetscFunctionBegin;
  if (inner->reusepreconditioner != pc->reusepreconditioner) {
    PetscCall(PCSetReusePreconditioner(inner, pc->reusepreconditioner));
  }
  inner->failedreason = pc->failedreason;
  PetscCall(Function(inner, arguments...));
  pc->failedreason = inner->failedreason;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode set_up(PC pc) {
  PC inner = wrapper_of(pc).inner;
  MatOptions options;
  OperatorPtr op;

  PetscFunctionBegin;
  if (!is_stencilsptc(pc->pmat)) PetscCall(read_mat_options(pc->pmat, &options));
  PetscCall(adopt(pc->pmat, options));
  PetscCall(adopt(pc->mat, options));
  PetscCall(find_operator(pc->pmat, &op));
  PetscCall(pass_settings(pc));
  pc->failedreason = PC_NOERROR;
  PetscCall(forward<PCSetUp>(pc));
  PetscCall(adopt_levels(inner, op ? op->options() : options));
  // Krylov methods look at these entries to see what is on offer.
  const auto if_offered = [](auto offered, auto function) {
    return offered != nullptr ? function : nullptr;
  };
  pc->ops->applytranspose =
      if_offered(inner->ops->applytranspose, &forward<PCApplyTranspose, Vec, Vec>);
  pc->ops->applysymmetricleft =
      if_offered(inner->ops->applysymmetricleft, &forward<PCApplySymmetricLeft, Vec, Vec>);
  pc->ops->applysymmetricright =
      if_offered(inner->ops->applysymmetricright, &forward<PCApplySymmetricRight, Vec, Vec>);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Runs the inner preconditioner's preparation for a solve, or its clearing up after one. Either
/// may exchange the operator, as Eisenstat's does, and the Krylov method must see that.
template <bool Before>
PetscErrorCode around_solve(PC pc, KSP ksp, Vec /*b*/, Vec /*x*/) {
  PC inner = wrapper_of(pc).inner;
  Mat old = inner->mat;

  PetscFunctionBegin;
  PetscCall(Before ? PCPreSolve(inner, ksp) : PCPostSolve(inner, ksp));
  if (inner->mat != old) pc->mat = inner->mat;
  if (Before && is_narrow(wrapper_of(pc).precision)) PetscCall(verify_next_solve(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Sets or clears -pc_type for the preconditioner's prefix.
PetscErrorCode set_type_option(PC pc, const std::optional<std::string>& type) {
  const char* prefix = object(pc)->prefix;
  const std::string name = std::string("-") + (prefix != nullptr ? prefix : "") + "pc_type";
  std::optional<std::string> seen;

  PetscFunctionBegin;
  PetscCall(type ? PetscOptionsSetValue(object(pc)->options, name.c_str(), type->c_str())
                 : PetscOptionsClearValue(object(pc)->options, name.c_str()));
  PetscCall(find_option(object(pc), "-pc_type", &seen));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode set_from_options(PC pc, OptionItems items) {
  Wrapper& wrapper = wrapper_of(pc);
  std::optional<std::string> inner_type;
  std::optional<std::string> own_type;

  PetscFunctionBegin;
  PetscCall(read_precision(object(pc), "-pc_sptc_precision", &wrapper.precision));
  PetscCall(find_option(object(pc), "-pc_sptc_type", &inner_type));
  PetscCheck(inner_type != PCSPTC, PetscObjectComm(object(pc)), PETSC_ERR_ARG_WRONG,
             "-pc_sptc_type names the preconditioner to wrap, which cannot be sptc again");
  PetscCall(describe_option(items, "-pc_sptc_type", "The preconditioner to wrap",
                            inner_type.value_or("PETSc's default").c_str()));
  PetscCall(describe_option(items, "-pc_sptc_precision",
                            "The least accuracy of its products: fp64, fp32, tf32, f16 or bf16",
                            name(wrapper.precision)));
  PetscCall(pass_settings(pc));
  // For the moment, -pc_type speaks to the inner preconditioner.
  PetscCall(find_option(object(pc), "-pc_type", &own_type));
  PetscCall(set_type_option(pc, inner_type));
  const PetscErrorCode status = PCSetFromOptions(wrapper.inner);
  PetscCall(set_type_option(pc, own_type));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode view(PC pc, PetscViewer viewer) {
  PetscBool text = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare(object(viewer), PETSCVIEWERASCII, &text));
  if (text == PETSC_FALSE) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscViewerASCIIPrintf(viewer,
                                   "  products inside the preconditioner may use precision %s\n",
                                   name(wrapper_of(pc).precision)));
  if (pc->setupcalled && !is_aijsptc(pc->pmat) && !is_stencilsptc(pc->pmat)) {
    PetscCall(PetscViewerASCIIPrintf(
        viewer,
        "  warning: sptc has no kernels for the type %s, so that matrix is never narrowed\n",
        object(pc->pmat)->type_name));
  }
  PetscCall(PetscViewerASCIIPushTab(viewer));
  PetscCall(PCView(wrapper_of(pc).inner, viewer));
  PetscCall(PetscViewerASCIIPopTab(viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode reset(PC pc) { return PCReset(wrapper_of(pc).inner); }

PetscErrorCode get_inner(PC pc, PC* inner) {
  *inner = wrapper_of(pc).inner;
  return pass_settings(pc);
}

/// For the calls by which programs describe their problem to whichever preconditioner they get.
template <auto Function, class... Arguments>
PetscErrorCode tell_inner(PC pc, Arguments... arguments) {
  PetscFunctionBegin;
  PetscCall(pass_settings(pc));
  PetscCall(Function(wrapper_of(pc).inner, arguments...));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode compose_functions(PC pc, bool present) {
  const auto compose = [&](const char* name, auto function) {
    return PetscObjectComposeFunction(object(pc), name, present ? function : nullptr);
  };

  PetscFunctionBegin;
  PetscCall(compose("PCSptcGetPC_C", &get_inner));
  PetscCall(
      compose("PCSetCoordinates_C", &tell_inner<PCSetCoordinates, PetscInt, PetscInt, PetscReal*>));
  PetscCall(compose("PCFieldSplitSetIS_C", &tell_inner<PCFieldSplitSetIS, const char*, IS>));
  PetscCall(compose("PCFieldSplitSetBlockSize_C", &tell_inner<PCFieldSplitSetBlockSize, PetscInt>));
  PetscCall(compose(
      "PCFieldSplitSetFields_C",
      &tell_inner<PCFieldSplitSetFields, const char*, PetscInt, const PetscInt*, const PetscInt*>));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode destroy(PC pc) {
  PetscFunctionBegin;
  PetscCall(PCDestroy(&wrapper_of(pc).inner));
  delete &wrapper_of(pc);
  pc->data = nullptr;
  PetscCall(compose_functions(pc, false));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// There is no applyrichardson: it would compute the outer method's residuals at the narrow
/// precision.
PetscErrorCode create(PC pc) {
  PetscFunctionBegin;
  pc->data = new Wrapper;
  PetscCall(PCCreate(PetscObjectComm(object(pc)), &wrapper_of(pc).inner));
  PetscCall(PetscObjectIncrementTabLevel(object(wrapper_of(pc).inner), object(pc), 0));
  pc->ops->setup = set_up;
  pc->ops->setuponblocks = forward<PCSetUpOnBlocks>;
  pc->ops->apply = forward<PCApply, Vec, Vec>;
  pc->ops->matapply = forward<PCMatApply, Mat, Mat>;
  pc->ops->presolve = around_solve<true>;
  pc->ops->postsolve = around_solve<false>;
  pc->ops->setfromoptions = set_from_options;
  pc->ops->view = view;
  pc->ops->reset = reset;
  pc->ops->destroy = destroy;
  PetscCall(compose_functions(pc, true));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode register_pcsptc() { return PCRegister(PCSPTC, create); }

}  // namespace sptc::plugin

PetscErrorCode PCSptcGetPC(PC pc, PC* inner) {
  PetscFunctionBegin;
  PetscValidHeaderSpecific(pc, PC_CLASSID, 1);
  PetscUseMethod(pc, "PCSptcGetPC_C", (PC, PC*), (pc, inner));
  PetscFunctionReturn(PETSC_SUCCESS);
}
