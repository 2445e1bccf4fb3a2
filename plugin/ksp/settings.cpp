#include "ksp/settings.hpp"

#include "pc/smoother_probe.hpp"
#include "petsc/wrap.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* noted_name = "sptc_krylov_settings";

struct NotedSettings {
  PetscReal happy_tolerance = krylov::Settings().happy_tolerance;
  PetscReal restart_tolerance = krylov::Settings().restart_tolerance;
  PetscReal radius = 0;
  PetscReal objective = 0;
  PetscBool has_one_reduction = PETSC_FALSE;
  bool modifies_pc = false;
};

PetscErrorCode get_noted(KSP ksp, NotedSettings** noted) {
  return get_kept(object(ksp), noted_name, noted);
}

template <auto Member, class Value>
PetscErrorCode note_value(Function<KSP, Value> displaced, KSP ksp, Value value) {
  NotedSettings* noted = nullptr;

  PetscFunctionBegin;
  PetscCall(displaced(ksp, value));
  PetscCall(get_noted(ksp, &noted));
  noted->*Member = value;
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <auto Member, class Value = PetscReal>
PetscErrorCode follow_setting(KSP ksp, const char* name) {
  return wrap_method<note_value<Member, Value>, KSP, Value>(ksp, name);
}

/// The arguments are pointers, whose types differ between versions.
PetscErrorCode note_modifier(Function<KSP, void*, void*, void*> displaced, KSP ksp, void* modify,
                             void* context, void* destroy) {
  NotedSettings* noted = nullptr;

  PetscFunctionBegin;
  PetscCall(displaced(ksp, modify, context, destroy));
  PetscCall(get_noted(ksp, &noted));
  noted->modifies_pc = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool is_of_type(KSP ksp, std::string_view type) { return type_name_or(ksp, "") == type; }

PetscErrorCode read_gmres(KSP ksp, const NotedSettings& noted, krylov::Settings* settings,
                          std::string* obstacle) {
  PetscInt restart = 0;
  bool is_plain = false;

  PetscFunctionBegin;
  PetscCall(KSPGMRESGetRestart(ksp, &restart));
  PetscCall(has_plain_gram_schmidt(ksp, &is_plain));
  settings->recurrence =
      is_of_type(ksp, KSPGMRES) ? krylov::Recurrence::gmres : krylov::Recurrence::fgmres;
  settings->restart = static_cast<int>(std::min<PetscInt>(restart, INT_MAX));
  settings->happy_tolerance = static_cast<double>(noted.happy_tolerance);
  settings->restart_tolerance = static_cast<double>(noted.restart_tolerance);
  if (!is_plain) *obstacle = "sptc has only classical Gram-Schmidt, without refinement";
  if (noted.modifies_pc) *obstacle = "the program changes its preconditioner between iterations";
  for (PetscInt m = 0; m < ksp->numbermonitors; ++m) {
    if (ksp->monitor[m] == KSPGMRESMonitorKrylov) *obstacle = "a monitor draws its basis";
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_stationary(KSP ksp, krylov::Settings* settings, std::string* obstacle) {
  StationaryPolynomial polynomial;

  PetscFunctionBegin;
  PetscCall(SmootherProbe().find_polynomial(ksp, &polynomial, obstacle));
  settings->recurrence = krylov::Recurrence::stationary;
  settings->weight = polynomial.weight;
  settings->spread = polynomial.spread;
  const bool has_own_test =
      ksp->converged != KSPConvergedDefault && ksp->converged != KSPConvergedSkip;
  if (is_of_type(ksp, KSPRICHARDSON) && ksp->pc->ops->applyrichardson != nullptr &&
      polynomial.weight == 1 && !has_own_test && ksp->numbermonitors == 0)
    *obstacle = "its preconditioner iterates by itself";
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Null if there is none.
const char* find_unusual_request(KSP ksp, const NotedSettings& noted) {
  if (ksp->transpose_solve == PETSC_TRUE) return "it is transposed";
  if (ksp->max_it < 1) return "it takes no iterations";
  if (ksp->pc_side == PC_SYMMETRIC || ksp->pc->ops->applyBA != nullptr ||
      scales_its_operator(ksp->pc))
    return "its preconditioner is not applied apart from the matrix";
  if (ksp->chknorm >= 0 || ksp->lagnorm == PETSC_TRUE || noted.has_one_reduction == PETSC_TRUE)
    return "it saves reductions in a way of its own";
  if (ksp->err_hist != nullptr || ksp->calc_ritz == PETSC_TRUE)
    return "it keeps its errors or its basis";
  if (noted.radius != 0 || noted.objective != 0 || accepts_negative_curvature(ksp))
    return "it serves a trust region";
  return nullptr;
}

}  // namespace

bool is_served_method(KSP ksp) {
  return std::any_of(served_methods.begin(), served_methods.end(),
                     [&](const char* type) { return is_of_type(ksp, type); });
}

PetscErrorCode follow_krylov_settings(KSP ksp) {
  PetscFunctionBegin;
  PetscCall(keep<NotedSettings>(object(ksp), noted_name, nullptr));
  for (const PetscErrorCode status :
       {follow_setting<&NotedSettings::happy_tolerance>(ksp, "KSPGMRESSetHapTol_C"),
        follow_setting<&NotedSettings::restart_tolerance>(ksp, "KSPGMRESSetBreakdownTolerance_C"),
        follow_setting<&NotedSettings::radius>(ksp, "KSPCGSetRadius_C"),
        follow_setting<&NotedSettings::objective>(ksp, "KSPCGSetObjectiveTarget_C"),
        follow_setting<&NotedSettings::has_one_reduction, PetscBool>(ksp,
                                                                     "KSPCGUseSingleReduction_C"),
        wrap_method<note_modifier, KSP, void*, void*, void*>(ksp, "KSPFGMRESSetModifyPC_C"),
        wrap_method<note_modifier, KSP, void*, void*, void*>(ksp, "KSPFlexibleSetModifyPC_C")})
    PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_krylov_settings(KSP ksp, krylov::Settings* settings, std::string* obstacle) {
  NotedSettings* noted = nullptr;

  PetscFunctionBegin;
  PetscCall(get_noted(ksp, &noted));
  if (const char* request = find_unusual_request(ksp, *noted)) {
    *obstacle = request;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  settings->norm = ksp->normtype == KSP_NORM_NONE               ? krylov::Norm::none
                   : ksp->normtype == KSP_NORM_UNPRECONDITIONED ? krylov::Norm::unpreconditioned
                   : ksp->normtype == KSP_NORM_NATURAL          ? krylov::Norm::natural
                                                                : krylov::Norm::preconditioned;
  settings->is_left = ksp->pc_side == PC_LEFT;
  settings->from_zero = ksp->guess_zero == PETSC_TRUE;
  settings->most_iterations = ksp->max_it;
  if (is_of_type(ksp, KSPBCGS)) settings->recurrence = krylov::Recurrence::bcgs;
  if (is_of_type(ksp, KSPGMRES) || is_of_type(ksp, KSPFGMRES))
    PetscCall(read_gmres(ksp, *noted, settings, obstacle));
  if (is_of_type(ksp, KSPRICHARDSON) || is_of_type(ksp, KSPCHEBYSHEV))
    PetscCall(read_stationary(ksp, settings, obstacle));
  const bool is_short =
      ksp->max_it <= std::min(settings->restart, krylov::longest_batch) && ksp->numbermonitors == 0;
  if (ksp->calc_sings == PETSC_TRUE && !is_short)
    *obstacle = "it estimates eigenvalues from a long solve";
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
