// An ordinary PETSc program with many right-hand sides, which knows nothing of the plugin. Its time
// goes to MatMatMult. On a GPU, give it -dense_mat_type densecuda.
#include <petscksp.h>
#include <petsctime.h>

#include <array>

#include "input_matrix.hpp"

namespace {

const char* const help =
    "Solves A X = B, for a positive definite A, by Chebyshev's iteration on all columns at once.\n"
    "  -columns N          the number of right-hand sides, by default 32\n"
    "  -versus TYPE        only times A B, beside the same product with that "
    "type\n" INPUT_MATRIX_HELP;

/// Random, of the type that -dense_mat_type names.
PetscErrorCode create_dense(Mat A, Mat* B) {
  PetscInt rows = 0;
  PetscInt columns = 32;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetInt(nullptr, nullptr, "-columns", &columns, nullptr));
  PetscCheck(columns > 0, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "-columns must be positive");
  PetscCall(MatGetLocalSize(A, nullptr, &rows));
  PetscCall(
      MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DECIDE, columns, nullptr, B));
  PetscCall(MatSetRandom(*B, nullptr));
  std::array<char, 64> type{};
  PetscBool given = PETSC_FALSE;
  PetscCall(
      PetscOptionsGetString(nullptr, nullptr, "-dense_mat_type", type.data(), type.size(), &given));
  if (given == PETSC_TRUE) PetscCall(MatConvert(*B, type.data(), MAT_INPLACE_MATRIX, B));
  PetscFunctionReturn(PetscErrorCode{});
}

/// The time once a GPU has finished with the matrix.
PetscErrorCode time_when_done(Mat M, PetscLogDouble* time) {
  Vec column = nullptr;
  PetscReal norm = 0;

  PetscFunctionBeginUser;
  PetscCall(MatDenseGetColumnVecRead(M, 0, &column));
  PetscCall(VecNorm(column, NORM_1, &norm));
  PetscCall(MatDenseRestoreColumnVecRead(M, 0, &column));
  PetscCall(PetscTime(time));
  PetscFunctionReturn(PetscErrorCode{});
}

/// Conjugate gradients on one random vector find the ends of the spectrum.
PetscErrorCode bound_spectrum(Mat A, PetscReal* least, PetscReal* most) {
  KSP ksp = nullptr;
  PC pc = nullptr;
  Vec x = nullptr;
  Vec b = nullptr;
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSetRandom(b, nullptr));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCNONE));
  PetscCall(KSPSetTolerances(ksp, 1e-10, PETSC_DEFAULT, PETSC_DEFAULT, 5000));
  PetscCall(KSPSetComputeSingularValues(ksp, PETSC_TRUE));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCheck(reason > 0, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED,
             "the matrix is not positive definite, or too ill-conditioned: %s",
             KSPConvergedReasons[reason]);
  PetscCall(KSPComputeExtremeSingularValues(ksp, most, least));
  *least *= 0.98;
  *most *= 1.02;
  for (Vec* v : {&x, &b}) PetscCall(VecDestroy(v));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PetscErrorCode{});
}

/// The iteration needs no inner products, and its length is known beforehand.
PetscErrorCode solve(Mat A, Mat B) {
  PetscReal least = 0;
  PetscReal most = 0;
  Mat X = nullptr;
  Mat residual = nullptr;
  Mat step = nullptr;
  Mat product = nullptr;
  std::array<PetscLogDouble, 2> times{};
  std::array<PetscReal, 2> norms{};

  PetscFunctionBeginUser;
  PetscCall(bound_spectrum(A, &least, &most));
  const PetscReal centre = (most + least) / 2;
  const PetscReal radius = (most - least) / 2;
  const auto steps = static_cast<int>(1 + PetscAcoshReal(1e9) / PetscAcoshReal(centre / radius));
  PetscCall(MatDuplicate(B, MAT_DO_NOT_COPY_VALUES, &X));
  PetscCall(MatZeroEntries(X));
  for (Mat* M : {&residual, &step}) PetscCall(MatDuplicate(B, MAT_COPY_VALUES, M));
  PetscCall(MatScale(step, 1 / centre));
  PetscCall(time_when_done(step, times.data()));
  PetscReal rho = radius / centre;
  for (int k = 0; k < steps; ++k) {
    PetscCall(MatAXPY(X, 1, step, SAME_NONZERO_PATTERN));
    PetscCall(MatMatMult(A, step, k == 0 ? MAT_INITIAL_MATRIX : MAT_REUSE_MATRIX, PETSC_DEFAULT,
                         &product));
    PetscCall(MatAXPY(residual, -1, product, SAME_NONZERO_PATTERN));
    const PetscReal next = 1 / (2 * centre / radius - rho);
    PetscCall(MatScale(step, next * rho));
    PetscCall(MatAXPY(step, 2 * next / radius, residual, SAME_NONZERO_PATTERN));
    rho = next;
  }
  PetscCall(time_when_done(X, &times[1]));
  PetscCall(MatMatMult(A, X, MAT_REUSE_MATRIX, PETSC_DEFAULT, &product));
  PetscCall(MatAXPY(product, -1, B, SAME_NONZERO_PATTERN));
  PetscCall(MatNorm(product, NORM_FROBENIUS, norms.data()));
  PetscCall(MatNorm(B, NORM_FROBENIUS, &norms[1]));
  PetscInt columns = 0;
  PetscCall(MatGetSize(B, nullptr, &columns));
  PetscCall(PetscPrintf(
      PETSC_COMM_WORLD, "%" PetscInt_FMT " right-hand sides, %d steps, residual %.2e; %.4f s\n",
      columns, steps, static_cast<double>(norms[0] / norms[1]), times[1] - times[0]));
  for (Mat* M : {&X, &residual, &step, &product}) PetscCall(MatDestroy(M));
  PetscFunctionReturn(PetscErrorCode{});
}

/// The mean of a second batch of products, since the first includes all set-up.
PetscErrorCode time_product(Mat A, Mat B, Mat* C, PetscLogDouble* seconds) {
  constexpr int batch = 20;
  std::array<PetscLogDouble, 2> times{};

  PetscFunctionBeginUser;
  PetscCall(MatMatMult(A, B, MAT_INITIAL_MATRIX, PETSC_DEFAULT, C));
  for (PetscLogDouble& time : times) {
    for (int i = 0; i < batch; ++i) PetscCall(MatMatMult(A, B, MAT_REUSE_MATRIX, PETSC_DEFAULT, C));
    PetscCall(time_when_done(*C, &time));
  }
  *seconds = (times[1] - times[0]) / batch;
  PetscFunctionReturn(PetscErrorCode{});
}

PetscErrorCode compare(Mat A, Mat B, const char* type) {
  Mat rival = nullptr;
  std::array<Mat, 2> results{};
  std::array<PetscLogDouble, 2> seconds{};
  std::array<PetscReal, 2> norms{};

  PetscFunctionBeginUser;
  PetscCall(MatCreate(PETSC_COMM_WORLD, &rival));
  PetscCall(PetscOptionsSetValue(nullptr, "-versus_mat_type", type));
  PetscCall(MatSetOptionsPrefix(rival, "versus_"));
  bool failed = false;
  PetscCall(fill_from_options(rival, &failed));
  PetscCheck(!failed, PETSC_COMM_WORLD, PETSC_ERR_FILE_READ, "the matrix could not be read again");
  PetscCall(time_product(A, B, results.data(), seconds.data()));
  PetscCall(time_product(rival, B, &results[1], &seconds[1]));
  PetscCall(MatAXPY(results[0], -1, results[1], SAME_NONZERO_PATTERN));
  for (int i = 0; i < 2; ++i) PetscCall(MatNorm(results[i], NORM_FROBENIUS, &norms[i]));
  PetscCall(
      PetscPrintf(PETSC_COMM_WORLD,
                  "a product takes %.1f us, and %.1f us with %s; the results differ by %.1e\n",
                  1e6 * seconds[0], 1e6 * seconds[1], type,
                  static_cast<double>(norms[1] > 0 ? norms[0] / norms[1] : norms[0])));
  for (Mat* M : {&rival, results.data(), &results[1]}) PetscCall(MatDestroy(M));
  PetscFunctionReturn(PetscErrorCode{});
}

}  // namespace

int main(int argc, char** argv) {
  Mat A = nullptr;
  Mat B = nullptr;
  bool failed = false;
  std::array<char, 64> type{};
  PetscBool versus = PETSC_FALSE;

  PetscCall(PetscInitialize(&argc, &argv, nullptr, help));
  PetscCall(PetscOptionsGetString(nullptr, nullptr, "-versus", type.data(), type.size(), &versus));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(fill_from_options(A, &failed));
  if (!failed) {
    PetscCall(create_dense(A, &B));
    PetscCall(versus == PETSC_TRUE ? compare(A, B, type.data()) : solve(A, B));
    PetscCall(MatViewFromOptions(A, nullptr, "-report"));
  }
  for (Mat* M : {&A, &B}) PetscCall(MatDestroy(M));
  PetscCall(PetscFinalize());
  return failed ? 1 : 0;
}
