// PETSc objects for tests, and the comparison of an aijsptc matrix with a plain aij one.
#pragma once

#include <gmock/gmock.h>
#include <petscksp.h>
#include <petscsptc.h>

#include <functional>

#include "support/matrices.hpp"

/// An error on one rank would leave the others waiting, so it ends the run.
#define OK(...) PetscCallAbort(PETSC_COMM_WORLD, __VA_ARGS__)

namespace test {

template <class Object, PetscErrorCode (*Destroy)(Object*)>
class Owned {
 public:
  Owned() = default;
  Owned(Owned&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Owned() { OK(Destroy(&object_)); }

  operator Object() const { return object_; }  // NOLINT(google-explicit-constructor)
  Object* out() { return &object_; }

 private:
  Object object_ = nullptr;
};

using OwnedMat = Owned<Mat, MatDestroy>;
using OwnedVec = Owned<Vec, VecDestroy>;

/// Adds to the options database until the end of the scope.
class ScopedOptions {
 public:
  explicit ScopedOptions(const std::string& text);
  ScopedOptions(const ScopedOptions&) = delete;
  ScopedOptions& operator=(const ScopedOptions&) = delete;
  ~ScopedOptions();

 private:
  std::vector<std::string> names_;
};

/// The body of main. Unless it is null, the method is asked of all matrices, if the command line
/// names no other.
int run_with_petsc(int argc, char** argv, const char* method);

/// PETSc's own cycle, on the levels of an mg or a gamg that is set up.
void apply_stock_cycle(PC pc, Vec b, Vec x);

int ranks();
/// -sptc_device. Where there is a GPU it is `gpu`, unless the command line names another.
std::string device();
/// Whether matrices and vectors of any size are cached on a GPU, which may be emulated.
bool on_gpu();
bool on_real_gpu();
/// Whether PETSc can make its own objects there too.
bool has_cuda_types();
/// PETSc's own types for the GPU; none unless a real one is used.
std::vector<VecType> device_vec_types();
/// The option's value for products with one vector, or with several.
std::string method_asked(bool several = false);
bool asks_for_tensor_cores(bool several = false);

OwnedMat empty_mat(const char* type, PetscInt rows, PetscInt columns,
                   MPI_Comm comm = PETSC_COMM_WORLD);
/// New entries may be inserted later.
OwnedMat make_mat(const char* type, const Matrix& matrix, MPI_Comm comm = PETSC_COMM_WORLD);
void assemble(Mat A);
/// The solver's DM is to give it no operator and no right-hand side.
void use_only_the_grid(KSP ksp);

/// In place of a type: a standard vector that cannot leave the host.
constexpr VecType with_ghosts = "ghosted";

/// A vector that A multiplies, or one that it gives. It is zero if there are no values.
OwnedVec right_vec(Mat A, const Vector& values, VecType type = nullptr);
OwnedVec left_vec(Mat A, const Vector& values, VecType type = nullptr);
/// The whole vector, on every rank.
Vector gathered(Vec v);

/// A * x or its transpose, into a vector full of NaN.
Vector product(Mat A, const Vector& x, bool transposed = false);

/// How often one of the events of -log_view has run since this was first called.
int count_of_event(const char* name);
PetscInt64 own_products(Mat A);
/// Compares all four products, and checks that a method that was asked for did those of `ours`.
void expect_same_products(Mat ours, Mat plain, VecType type = nullptr);

/// What `view` writes in the format ascii_info, on every rank.
std::string viewed(const std::function<PetscErrorCode(PetscViewer)>& view);
std::string viewed(Mat A);

/// The message of the error that a call raises.
std::string error_of(const std::function<PetscErrorCode()>& call);

}  // namespace test
