#include "ts/scheme.hpp"

#include <numeric>

#include "aij/family.hpp"

namespace sptc::plugin {
namespace {

PetscErrorCode read_tableau(TS ts, std::vector<double>* r) {
  PetscInt stages = 0;
  const PetscReal* a = nullptr;
  const PetscReal* b = nullptr;

  PetscFunctionBegin;
  PetscCall(TSRKGetTableau(ts, &stages, &a, &b, nullptr, nullptr, nullptr, nullptr, nullptr));
  std::vector<double> power(stages, 1);
  r->assign(1, 1);
  for (PetscInt degree = 1; degree <= stages; ++degree) {
    r->push_back(std::inner_product(power.begin(), power.end(), b, 0.0));
    for (PetscInt i = stages; i-- > 0;)
      power[i] = std::inner_product(power.begin(), power.begin() + i, a + i * stages, 0.0);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Multiplies a polynomial by its variable.
PetscErrorCode raise_powers(TS /*ts*/, PetscReal /*time*/, Vec u, Vec f, void* /*context*/) {
  PetscInt size = 0;
  const PetscScalar* from = nullptr;
  PetscScalar* to = nullptr;

  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(u, &size));
  PetscCall(VecGetArrayRead(u, &from));
  PetscCall(VecGetArrayWrite(f, &to));
  to[0] = 0;
  std::copy_n(from, size - 1, to + 1);
  PetscCall(VecRestoreArrayWrite(f, &to));
  PetscCall(VecRestoreArrayRead(u, &from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// PETSc has no tableau for these, so it takes one step on the coefficients themselves.
PetscErrorCode probe_ssp(TSSSPType type, PetscInt stages, std::vector<double>* r) {
  // One scheme has ten stages, whatever it is told.
  std::vector<PetscScalar> coefficients(std::max<PetscInt>(stages, 10) + 1);
  TS probe = nullptr;
  Vec u = nullptr;

  PetscFunctionBegin;
  coefficients[0] = 1;
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, static_cast<PetscInt>(coefficients.size()),
                                  coefficients.data(), &u));
  PetscCall(TSCreate(PETSC_COMM_SELF, &probe));
  PetscCall(TSSetType(probe, TSSSP));
  PetscCall(TSSSPSetType(probe, type));
  PetscCall(TSSSPSetNumStages(probe, stages));
  PetscCall(TSSetRHSFunction(probe, nullptr, raise_powers, nullptr));
  PetscCall(TSSetTimeStep(probe, 1));
  PetscCall(TSSetMaxSteps(probe, 1));
  PetscCall(TSSetExactFinalTime(probe, TS_EXACTFINALTIME_STEPOVER));
  PetscCall(TSSetSolution(probe, u));
  PetscCall(with_value(is_probing_a_scheme, true, [&] { return TSStep(probe); }));
  PetscCall(TSDestroy(&probe));
  PetscCall(VecDestroy(&u));
  r->clear();
  for (const PetscScalar each : coefficients) r->push_back(PetscRealPart(each));
  // Exactly, as in any scheme.
  (*r)[0] = 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode Scheme::follow(TS ts) {
  const std::string_view type = object(ts)->type_name;
  const std::string before = std::exchange(ssp_name_, "");

  PetscFunctionBegin;
  if (type == TSEULER) r_ = {1, 1};
  if (type == TSRK) PetscCall(read_tableau(ts, &r_));
  if (type == TSSSP) {
    TSSSPType name = nullptr;
    PetscInt stages = 0;
    PetscCall(TSSSPGetType(ts, &name));
    PetscCall(TSSSPGetNumStages(ts, &stages));
    const std::string now = name + std::to_string(stages);
    if (now != before) PetscCall(without_options([&] { return probe_ssp(name, stages, &r_); }));
    ssp_name_ = now;
  }
  while (r_.size() > 2 && r_.back() == 0) r_.pop_back();
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
