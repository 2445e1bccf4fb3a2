static const char help[] =
    "Poisson's equation on the unit cube by multigrid, checked against its solution.\n"
    "Each level's matrix is made from a stencil. -da_refine 5 gives 257^3 points.\n\n";

#include <petscksp.h>
#include <petscsptc.h>

/* The DMDA holds the boundary's points too, so that it can be coarsened. They are cut loose. */
static PetscErrorCode CreateLaplacian(DM da, Mat* A) {
  const MatStencil offsets[] = {{0, 0, 0, 0}, {0, 0, -1, 0}, {0, 0, 1, 0}, {0, -1, 0, 0},
                                {0, 1, 0, 0}, {-1, 0, 0, 0}, {1, 0, 0, 0}};
  DMDALocalInfo info;
  MatStencil* boundary;
  PetscInt count = 0;

  PetscFunctionBeginUser;
  PetscCall(DMDAGetLocalInfo(da, &info));
  const PetscScalar h = 1.0 / (info.mx - 1);
  const PetscScalar weights[] = {6 * h, -h, -h, -h, -h, -h, -h};
  PetscCall(MatCreateStencilSptc(da, 7, offsets, weights, A));
  PetscCall(
      PetscMalloc1(2 * (info.xm * info.ym + info.ym * info.zm + info.zm * info.xm), &boundary));
  for (PetscInt k = info.zs; k < info.zs + info.zm; ++k) {
    for (PetscInt j = info.ys; j < info.ys + info.ym; ++j) {
      for (PetscInt i = info.xs; i < info.xs + info.xm; ++i) {
        if (PetscMin(i, PetscMin(j, k)) == 0 || PetscMax(i, PetscMax(j, k)) == info.mx - 1)
          boundary[count++] = (MatStencil){k, j, i, 0};
      }
    }
  }
  PetscCall(MatZeroRowsColumnsStencil(*A, count, boundary, weights[0], NULL, NULL));
  PetscCall(PetscFree(boundary));
  PetscFunctionReturn(0);
}

static PetscErrorCode SetOperator(KSP ksp, Mat A, Mat P, void* context) {
  DM da;
  Mat laplacian;

  PetscFunctionBeginUser;
  (void)A, (void)context;
  PetscCall(KSPGetDM(ksp, &da));
  PetscCall(CreateLaplacian(da, &laplacian));
  PetscCall(MatCopy(laplacian, P, SAME_NONZERO_PATTERN));
  PetscCall(MatDestroy(&laplacian));
  PetscFunctionReturn(0);
}

/* The solution is a product of parabolas, for which the stencil has no error. */
static PetscErrorCode SetProblem(DM da, Vec b, Vec exact) {
  DMDALocalInfo info;
  PetscScalar ***f, ***u;

  PetscFunctionBeginUser;
  PetscCall(DMDAGetLocalInfo(da, &info));
  const PetscReal cells = info.mx - 1;
  PetscCall(DMDAVecGetArrayWrite(da, b, &f));
  PetscCall(DMDAVecGetArrayWrite(da, exact, &u));
  for (PetscInt k = info.zs; k < info.zs + info.zm; ++k) {
    for (PetscInt j = info.ys; j < info.ys + info.ym; ++j) {
      for (PetscInt i = info.xs; i < info.xs + info.xm; ++i) {
        const PetscReal x = 4 * i * (cells - i) / (cells * cells);
        const PetscReal y = 4 * j * (cells - j) / (cells * cells);
        const PetscReal z = 4 * k * (cells - k) / (cells * cells);
        u[k][j][i] = x * y * z;
        f[k][j][i] = x * y * z == 0 ? 0 : 8 * (x * y + y * z + z * x) / (cells * cells * cells);
      }
    }
  }
  PetscCall(DMDAVecRestoreArrayWrite(da, exact, &u));
  PetscCall(DMDAVecRestoreArrayWrite(da, b, &f));
  PetscFunctionReturn(0);
}

int main(int argc, char** argv) {
  const char* const defaults[][2] = {{"-da_refine", "2"},      {"-dm_mat_type", MATSTENCILSPTC},
                                     {"-ksp_type", KSPFGMRES}, {"-ksp_rtol", "1e-10"},
                                     {"-pc_type", PCMG},       {"-mg_levels_pc_type", PCJACOBI}};
  DMDALocalInfo info;
  DM da;
  KSP ksp;
  Vec b, u, exact;
  PetscInt iterations;
  PetscLogDouble start, end;
  PetscReal error;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(defaults); ++i) {
    PetscBool given;
    PetscCall(PetscOptionsHasName(NULL, NULL, defaults[i][0], &given));
    if (!given) PetscCall(PetscOptionsSetValue(NULL, defaults[i][0], defaults[i][1]));
  }
  PetscCall(SptcRegister());
  PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE,
                         DMDA_STENCIL_STAR, 9, 9, 9, PETSC_DECIDE, PETSC_DECIDE, PETSC_DECIDE, 1, 1,
                         NULL, NULL, NULL, &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMDAGetLocalInfo(da, &info));
  PetscCheck(info.mx == info.my && info.mx == info.mz, PETSC_COMM_WORLD, PETSC_ERR_ARG_WRONG,
             "The grid must be a cube");
  PetscCall(DMCreateGlobalVector(da, &b));
  PetscCall(VecDuplicate(b, &u));
  PetscCall(VecDuplicate(b, &exact));
  PetscCall(SetProblem(da, b, exact));

  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetDM(ksp, da));
  PetscCall(KSPSetComputeOperators(ksp, SetOperator, NULL));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, u));
  PetscCall(PetscTime(&start));
  PetscCall(KSPSolve(ksp, b, u));
  PetscCall(VecAXPY(u, -1, exact));
  PetscCall(VecNorm(u, NORM_INFINITY, &error));
  PetscCall(PetscTime(&end));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                        "%" PetscInt_FMT
                        " iterations, in %.1f ms when repeated; the error is %.1e\n",
                        iterations, 1e3 * (end - start), (double)error));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&exact));
  PetscCall(VecDestroy(&u));
  PetscCall(VecDestroy(&b));
  PetscCall(DMDestroy(&da));
  PetscCall(PetscFinalize());
  return error < 1e-8 ? 0 : 1;
}
