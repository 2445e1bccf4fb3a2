// Stand-ins for jacobi, pbjacobi, sor, ilu and icc, also inside bjacobi. PETSc does not show all
// their settings, so each is tried against the program's own after every set-up or new values.
#include <petsc/private/vecimpl.h>

#include "pc/smoother_probe.hpp"
#include "pc/stand_in.hpp"
#include "pc/vectors.hpp"
#include "petsc/ranks.hpp"
#include "team/vectors.hpp"

namespace sptc::plugin {
namespace {

constexpr std::array<std::string_view, 6> local_types{PCNONE, PCJACOBI, PCPBJACOBI,
                                                      PCSOR,  PCILU,    PCICC};
/// Two sound factorisations differ by round-off times the condition of a triangle.
constexpr PetscReal trial_tolerance = 1e-9;

/// What a rank applies to its own rows.
struct LocalMethod {
  PetscErrorCode read(PC pc, std::string* obstacle);
  PetscErrorCode give_to(PC pc) const;

  bool factors() const { return type == PCILU || type == PCICC; }
  Extent extent() const {
    return factors() || type == PCSOR ? Extent::diagonal_blocks : Extent::all;
  }
  std::vector<double> settings() const {
    const auto kind = std::find(local_types.begin(), local_types.end(), type) - local_types.begin();
    const auto all = [](auto... numbers) {
      return std::vector<double>{static_cast<double>(numbers)...};
    };
    return all(kind, jacobi, is_absolute, omega, sweeps, outer, inner, levels, shift, amount,
               zero_pivot);
  }

  std::string type;
  PCJacobiType jacobi = PC_JACOBI_DIAGONAL;
  PetscBool is_absolute = PETSC_FALSE;
  PetscReal omega = 1;
  MatSORType sweeps = SOR_LOCAL_SYMMETRIC_SWEEP;
  PetscInt outer = 1;
  PetscInt inner = 1;
  PetscInt levels = 0;
  MatFactorShiftType shift = MAT_SHIFT_NONE;
  PetscReal amount = 0;
  PetscReal zero_pivot = 0;
};

PetscErrorCode LocalMethod::read(PC pc, std::string* obstacle) {
  PetscInt blocks = 0;
  KSP* solvers = nullptr;

  PetscFunctionBegin;
  if (std::string_view(object(pc)->type_name) == PCBJACOBI) {
    PetscCall(PCBJacobiGetSubKSP(pc, &blocks, nullptr, &solvers));
    if (blocks != 1 || solvers[0]->pc->pmat->rmap->size > 1 ||
        std::string_view(type_name_or(solvers[0], "")) != KSPPREONLY) {
      *obstacle = "its blocks are not one for each rank, with preonly";
      PetscFunctionReturn(PETSC_SUCCESS);
    }
    PetscCall(find_side_effects(solvers[0], obstacle));
    pc = solvers[0]->pc;
  }
  type = type_name_or(pc, "");
  if (std::count(local_types.begin(), local_types.end(), type) == 0)
    *obstacle = "sptc has no " + type + " of its own";
  if (type == PCJACOBI) {
    PetscCall(PCJacobiGetType(pc, &jacobi));
    PetscCall(PCJacobiGetUseAbs(pc, &is_absolute));
  } else if (type == PCSOR) {
    PetscCall(PCSORGetOmega(pc, &omega));
    PetscCall(PCSORGetSymmetric(pc, &sweeps));
    PetscCall(PCSORGetIterations(pc, &outer, &inner));
  } else if (factors()) {
    PetscCall(PCFactorGetLevels(pc, &levels));
    PetscCall(PCFactorGetShiftType(pc, &shift));
    PetscCall(PCFactorGetShiftAmount(pc, &amount));
    PetscCall(PCFactorGetZeroPivot(pc, &zero_pivot));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LocalMethod::give_to(PC pc) const {
  KSP* solvers = nullptr;

  PetscFunctionBegin;
  if (extent() != Extent::all && pc->pmat->rmap->size > 1) {
    PetscCall(PCSetType(pc, PCBJACOBI));
    PetscCall(PCSetUp(pc));
    PetscCall(PCBJacobiGetSubKSP(pc, nullptr, nullptr, &solvers));
    PetscCall(KSPGetPC(solvers[0], &pc));
  }
  PetscCall(PCSetType(pc, type.c_str()));
  if (type == PCJACOBI) {
    PetscCall(PCJacobiSetType(pc, jacobi));
    PetscCall(PCJacobiSetUseAbs(pc, is_absolute));
  } else if (type == PCSOR) {
    PetscCall(PCSORSetOmega(pc, omega));
    PetscCall(PCSORSetSymmetric(pc, sweeps));
    PetscCall(PCSORSetIterations(pc, outer, inner));
  } else if (factors()) {
    PetscCall(PCFactorSetLevels(pc, levels));
    PetscCall(PCFactorSetShiftType(pc, shift));
    PetscCall(PCFactorSetShiftAmount(pc, amount));
    PetscCall(PCFactorSetZeroPivot(pc, zero_pivot));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// It then stays as it is until the program's is set up again.
PetscErrorCode set_up_stand_in(PC pc) {
  KSP* solvers = nullptr;

  PetscFunctionBegin;
  PetscCall(PCSetReusePreconditioner(pc, PETSC_FALSE));
  // The block still has the flag of the last application.
  if (std::string_view(object(pc)->type_name) == PCBJACOBI) {
    PetscCall(PCBJacobiGetSubKSP(pc, nullptr, nullptr, &solvers));
    PetscCall(KSPSetReusePreconditioner(solvers[0], PETSC_FALSE));
  }
  PetscCall(PCSetUp(pc));
  PetscCall(PCSetUpOnBlocks(pc));
  PetscCall(PCSetReusePreconditioner(pc, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode try_against_original(const Team& team, PC pc, std::string* obstacle) {
  HeldVec b;
  HeldVec expected;
  HeldVec found;
  PetscScalar* array = nullptr;
  PetscReal size = 0;
  PetscReal difference = 0;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(pc->pmat, expected.out(), b.out()));
  PetscCall(VecDuplicate(expected, found.out()));
  PetscCall(VecGetArrayWrite(b, &array));
  for (PetscInt i = 0; i < Vec(b)->map->n; ++i)
    array[i] = static_cast<PetscReal>(static_cast<std::uint32_t>(i) * 2654435761U >> 20) - 1000;
  PetscCall(VecRestoreArrayWrite(b, &array));
  PetscCall(PCApply(pc, b, expected));
  PetscCall(apply_stand_in(team, pc, b, found));
  PetscCall(VecAXPY(found, -1, expected));
  PetscCall(VecNorm(expected, NORM_2, &size));
  PetscCall(VecNorm(found, NORM_2, &difference));
  if (!(difference <= trial_tolerance * size) || PetscIsInfOrNanReal(size))
    *obstacle =
        std::string("sptc's ") + object(pc)->type_name + " does not give what this one does";
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Collective. In some releases, the blocks of a reused bjacobi take new values all the same.
PetscErrorCode is_renewed_when_applied(const Team& team, PC pc, PcStandIn& kept, bool* is) {
  const PetscObjectState state = object(pc->pmat)->state;
  std::string difference;

  PetscFunctionBegin;
  *is = std::exchange(kept.tried_state, state) != state && kept.obstacle.empty();
  PetscCall(on_any_rank(pc, is));
  if (*is) PetscCall(try_against_original(team, pc, &difference));
  *is = !difference.empty();
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode follow_blocks_by_stand_in(const Team& team, PC pc, PcStandIn& kept) {
  LocalMethod method;
  std::string obstacle;
  Mat A = nullptr;
  Mat P = nullptr;

  PetscFunctionBegin;
  PetscCall(method.read(pc, &obstacle));
  PetscCall(team.agree(&obstacle));
  // Blocks may have solvers of different types.
  bool needs_blocks = method.extent() != Extent::all;
  PetscCall(on_any_rank(pc, &needs_blocks));
  if (obstacle.empty()) PetscCall(get_stand_in(team, pc->mat, Extent::all, &A, &obstacle));
  if (obstacle.empty())
    PetscCall(get_stand_in(team, pc->pmat, needs_blocks ? Extent::diagonal_blocks : Extent::all, &P,
                           &obstacle));
  if (!obstacle.empty()) {
    kept.clear();
    kept.obstacle = obstacle;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  std::vector<double> shape = method.settings();
  for (Mat each : {A, P})
    shape.push_back(each != nullptr ? static_cast<double>(object(each)->id) : 0);
  bool is_new = shape != kept.shape;
  bool is_stale = is_new || kept.matrix_state != state_at_set_up(pc);
  PetscCall(on_any_rank(pc, &is_new));
  PetscCall(on_any_rank(pc, &is_stale));
  if (!is_stale) PetscCall(is_renewed_when_applied(team, pc, kept, &is_stale));
  if (!is_stale) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(team.lead([&] {
    PetscFunctionBegin;
    if (is_new) PetscCall(create_stand_in(team, A, P, kept));
    if (is_new) PetscCall(method.give_to(kept.pc));
    PetscCall(set_up_stand_in(kept.pc));
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  }));
  kept.shape = shape;
  kept.matrix_state = state_at_set_up(pc);
  kept.tried_state = object(pc->pmat)->state;
  kept.obstacle.clear();
  PetscCall(try_against_original(team, pc, &kept.obstacle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
