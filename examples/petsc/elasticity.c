#include "elasticity.h"

enum { corners = 8, unknowns = 3 * corners };

/* Of a unit cube, with Young's modulus 1, by Gauss's rule with two points along each edge. */
static void element_stiffness(PetscReal k[unknowns][unknowns]) {
  const PetscReal poisson = 0.3;
  const PetscReal mu = 1 / (2 * (1 + poisson));
  const PetscReal lambda = 2 * mu * poisson / (1 - 2 * poisson);
  for (int point = 0; point < corners; ++point) {
    PetscReal gradients[corners][3];
    for (int i = 0; i < unknowns; ++i) {
      const int corner = i / 3;
      PetscReal gradient = 1;
      for (int axis = 0; axis < 3; ++axis) {
        const PetscReal at = 0.5 + ((point >> axis & 1) - 0.5) / PetscSqrtReal(3);
        const int is_far = corner >> axis & 1;
        gradient *= axis == i % 3 ? 2 * is_far - 1 : is_far ? at : 1 - at;
      }
      gradients[corner][i % 3] = gradient;
    }
    for (int i = 0; i < unknowns; ++i) {
      for (int j = 0; j < unknowns; ++j) {
        const PetscReal* u = gradients[i / 3];
        const PetscReal* v = gradients[j / 3];
        const PetscReal shear = i % 3 == j % 3 ? u[0] * v[0] + u[1] * v[1] + u[2] * v[2] : 0;
        k[i][j] += (lambda * u[i % 3] * v[j % 3] + mu * (u[j % 3] * v[i % 3] + shear)) / corners;
      }
    }
  }
}

/* A node that is held keeps only its diagonal entries. */
static PetscErrorCode add_element(Mat A, PetscReal k[unknowns][unknowns], MatStencil first) {
  const PetscReal modulus = 1.5 + PetscSinReal(0.4 * first.i + 0.3 * first.j + 0.2 * first.k);
  MatStencil nodes[corners];
  PetscScalar values[unknowns][unknowns];

  PetscFunctionBeginUser;
  for (int c = 0; c < corners; ++c)
    nodes[c] =
        (MatStencil){.i = first.i + (c & 1), .j = first.j + (c >> 1 & 1), .k = first.k + (c >> 2)};
  for (int i = 0; i < unknowns; ++i) {
    for (int j = 0; j < unknowns; ++j) {
      const int is_held = nodes[i / 3].i == 0 || nodes[j / 3].i == 0;
      values[i][j] = is_held && i != j ? 0 : modulus * k[i][j];
    }
  }
  PetscCall(MatSetValuesBlockedStencil(A, corners, nodes, corners, nodes, values[0], ADD_VALUES));
  PetscFunctionReturn(0);
}

PetscErrorCode create_stiffness(Mat* stiffness) {
  PetscInt n = 50;
  PetscReal k[unknowns][unknowns] = {{0}};
  DM grid = NULL;
  DMDALocalInfo own;
  Vec points = NULL;
  MatNullSpace modes = NULL;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));
  PetscCheck(n >= 2, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "-n must be at least 2");
  PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE,
                         DMDA_STENCIL_BOX, n, n, n, PETSC_DECIDE, PETSC_DECIDE, PETSC_DECIDE, 3, 1,
                         NULL, NULL, NULL, &grid));
  PetscCall(DMSetFromOptions(grid));
  PetscCall(DMSetUp(grid));
  PetscCall(DMDAGetLocalInfo(grid, &own));
  PetscCall(DMCreateMatrix(grid, stiffness));
  element_stiffness(k);
  MatStencil at = {0};
  for (at.k = own.zs; at.k < PetscMin(own.zs + own.zm, n - 1); ++at.k) {
    for (at.j = own.ys; at.j < PetscMin(own.ys + own.ym, n - 1); ++at.j) {
      for (at.i = own.xs; at.i < PetscMin(own.xs + own.xm, n - 1); ++at.i)
        PetscCall(add_element(*stiffness, k, at));
    }
  }
  PetscCall(MatAssemblyBegin(*stiffness, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*stiffness, MAT_FINAL_ASSEMBLY));
  PetscCall(MatSetOption(*stiffness, MAT_SPD, PETSC_TRUE));
  PetscCall(DMDASetUniformCoordinates(grid, 0, 1, 0, 1, 0, 1));
  PetscCall(DMGetCoordinates(grid, &points));
  PetscCall(MatNullSpaceCreateRigidBody(points, &modes));
  PetscCall(MatSetNearNullSpace(*stiffness, modes));
  PetscCall(MatNullSpaceDestroy(&modes));
  PetscCall(DMDestroy(&grid));
  PetscFunctionReturn(0);
}
