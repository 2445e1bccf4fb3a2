#include "support.hpp"

#include <petsc/private/pcimpl.h>

#include <array>
#include <cmath>
#include <iostream>
#include <sstream>
#ifdef SPTC_TESTS_USE_GPU
#include <cuda_runtime.h>
#endif

namespace test {
namespace {

PetscErrorCode (*stock_cycle)(PC, Vec, Vec) = nullptr;

OwnedVec make_vec(Mat A, bool right, const Vector& values, VecType type) {
  OwnedVec v;
  OK(MatCreateVecs(A, right ? v.out() : nullptr, right ? nullptr : v.out()));
  PetscInt first = 0;
  PetscInt end = 0;
  OK(VecGetOwnershipRange(v, &first, &end));
  if (type != nullptr) {
    OK(VecDestroy(v.out()));
    MPI_Comm comm = PetscObjectComm(reinterpret_cast<PetscObject>(A));
    if (std::string(type) == with_ghosts) {
      OK(VecCreateGhost(comm, end - first, PETSC_DETERMINE, 0, nullptr, v.out()));
    } else {
      OK(VecCreate(comm, v.out()));
      OK(VecSetSizes(v, end - first, PETSC_DETERMINE));
      OK(VecSetType(v, type));
    }
  }
  if (values.empty()) return v;
  PetscScalar* array = nullptr;
  OK(VecGetArrayWrite(v, &array));
  std::copy(values.begin() + first, values.begin() + end, array);
  OK(VecRestoreArrayWrite(v, &array));
  return v;
}

/// Plain, with a separate addend, and adding in place; one after the other.
Vector three_products(Mat A, bool transposed, VecType type) {
  PetscInt rows = 0;
  PetscInt columns = 0;
  OK(MatGetSize(A, transposed ? &columns : &rows, transposed ? &rows : &columns));
  const OwnedVec x = make_vec(A, !transposed, random_vector(columns), type);
  const OwnedVec addend = make_vec(A, transposed, random_vector(rows, 2), type);
  Vector all;
  for (int form = 0; form < 3; ++form) {
    const OwnedVec y =
        make_vec(A, transposed, form == 2 ? random_vector(rows, 3) : Vector(rows, NAN), type);
    if (form == 0) {
      OK((transposed ? MatMultTranspose : MatMult)(A, x, y));
    } else {
      OK((transposed ? MatMultTransposeAdd : MatMultAdd)(A, x, form == 1 ? addend : y, y));
    }
    for (const double value : gathered(y)) all.push_back(value);
  }
  return all;
}

}  // namespace

ScopedOptions::ScopedOptions(const std::string& text) {
  OK(PetscOptionsInsertString(nullptr, text.c_str()));
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (word[0] == '-') names_.push_back(word);
  }
}

ScopedOptions::~ScopedOptions() {
  for (const std::string& name : names_) {
    OK(PetscOptionsClearValue(nullptr, name.c_str()));
    // What -pc_type sptc and -ts_type sptc have become.
    if (const std::size_t end = name.rfind("_type"); end != std::string::npos)
      OK(PetscOptionsClearValue(nullptr, (name.substr(0, end) + "_sptc").c_str()));
  }
}

int run_with_petsc(int argc, char** argv, const char* method) {
  testing::InitGoogleMock(&argc, argv);
#ifdef SPTC_TESTS_USE_GPU
  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::cout << "skipped: there is no GPU\n";
    return SPTC_SKIPPED;
  }
#endif
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  PetscBool named = PETSC_FALSE;
#ifdef SPTC_TESTS_USE_GPU
  PetscCall(PetscOptionsHasName(nullptr, nullptr, "-sptc_device", &named));
  if (named == PETSC_FALSE) PetscCall(PetscOptionsSetValue(nullptr, "-sptc_device", "gpu"));
#endif
  // As under -dm_mat_type, all standard vectors get a cache, but no matrix changes its type.
  PetscCall(PetscOptionsSetValue(nullptr, "-unused_dm_mat_type", MATAIJSPTC));
  PC model = nullptr;
  PetscCall(PCCreate(PETSC_COMM_SELF, &model));
  PetscCall(PCSetType(model, PCMG));
  stock_cycle = model->ops->apply;
  PetscCall(PCDestroy(&model));
  PetscCall(SptcRegister());
  PetscCall(PetscOptionsHasName(nullptr, nullptr, "-mat_sptc_method", &named));
  if (method != nullptr && named == PETSC_FALSE)
    PetscCall(PetscOptionsSetValue(nullptr, "-mat_sptc_method", method));
  const int status = RUN_ALL_TESTS();
  PetscCall(PetscFinalize());
  return status;
}

void apply_stock_cycle(PC pc, Vec b, Vec x) { OK(stock_cycle(pc, b, x)); }

int ranks() {
  int size = 0;
  MPI_Comm_size(PETSC_COMM_WORLD, &size);
  return size;
}

std::string device() {
  std::array<char, 32> value{"auto"};
  OK(PetscOptionsGetString(nullptr, nullptr, "-sptc_device", value.data(), value.size(), nullptr));
  return value.data();
}

bool on_gpu() { return !PetscDefined(USE_COMPLEX) && (on_real_gpu() || device() == "emulated"); }

bool on_real_gpu() { return device() == "gpu"; }

bool has_cuda_types() { return on_real_gpu() && PetscDefined(HAVE_CUDA); }

std::vector<VecType> device_vec_types() {
  if (!has_cuda_types()) return {};
  if (PetscDefined(HAVE_KOKKOS_KERNELS)) return {VECCUDA, VECKOKKOS};
  return {VECCUDA};
}

std::string method_asked(bool several) {
  std::array<char, 32> value{"auto"};
  OK(PetscOptionsGetString(nullptr, nullptr, several ? "-mat_sptc_spmm_method" : "-mat_sptc_method",
                           value.data(), value.size(), nullptr));
  return value.data();
}

bool asks_for_tensor_cores(bool several) {
  const std::string method = method_asked(several);
  return method == "strips" || method == "tiles" || method == "condensed" || method == "matched" ||
         method == "cached" || (method == "tune" && on_real_gpu());
}

OwnedMat empty_mat(const char* type, PetscInt rows, PetscInt columns, MPI_Comm comm) {
  OwnedMat A;
  OK(MatCreate(comm, A.out()));
  OK(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, rows, columns));
  OK(MatSetType(A, type));
  return A;
}

OwnedMat make_mat(const char* type, const Matrix& matrix, MPI_Comm comm) {
  OwnedMat A = empty_mat(type, static_cast<PetscInt>(matrix.rows),
                         static_cast<PetscInt>(matrix.columns), comm);
  OK(MatSetUp(A));
  OK(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscInt first = 0;
  PetscInt end = 0;
  OK(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt row = first; row < end; ++row) {
    for (auto e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
      OK(MatSetValue(A, row, matrix.indices[e], matrix.values[e], ADD_VALUES));
    }
  }
  assemble(A);
  OK(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
  OK(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  return A;
}

void assemble(Mat A) {
  OK(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  OK(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
}

void use_only_the_grid(KSP ksp) {
#if PETSC_VERSION_GE(3, 25, 0)
  OK(KSPSetDMActive(ksp, KSP_DMACTIVE_ALL, PETSC_FALSE));
#else
  OK(KSPSetDMActive(ksp, PETSC_FALSE));
#endif
}

OwnedVec right_vec(Mat A, const Vector& values, VecType type) {
  return make_vec(A, true, values, type);
}
OwnedVec left_vec(Mat A, const Vector& values, VecType type) {
  return make_vec(A, false, values, type);
}

Vector gathered(Vec v) {
  PetscInt size = 0;
  PetscInt first = 0;
  PetscInt end = 0;
  const PetscScalar* array = nullptr;
  OK(VecGetSize(v, &size));
  OK(VecGetOwnershipRange(v, &first, &end));
  Vector values(size);
  OK(VecGetArrayRead(v, &array));
  std::transform(array, array + (end - first), values.begin() + first,
                 [](PetscScalar value) { return PetscRealPart(value); });
  OK(VecRestoreArrayRead(v, &array));
  if (size > 0) {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(size), MPI_DOUBLE, MPI_SUM,
                  PetscObjectComm(reinterpret_cast<PetscObject>(v)));
  }
  return values;
}

Vector product(Mat A, const Vector& x, bool transposed) {
  PetscInt rows = 0;
  OK(MatGetSize(A, transposed ? nullptr : &rows, transposed ? &rows : nullptr));
  const OwnedVec y = make_vec(A, transposed, Vector(rows, NAN), nullptr);
  OK((transposed ? MatMultTranspose : MatMult)(A, make_vec(A, !transposed, x, nullptr), y));
  return gathered(y);
}

int count_of_event(const char* name) {
  static bool is_logging = false;
  PetscLogEvent event = 0;
  PetscEventPerfInfo info;
  if (!std::exchange(is_logging, true)) OK(PetscLogDefaultBegin());
  OK(PetscLogEventGetId(name, &event));
  OK(PetscLogEventGetPerfInfo(0, event, &info));
  return info.count;
}

PetscInt64 own_products(Mat A) {
  PetscInt64 count = 0;
  OK(MatSptcGetProductCounts(A, &count, nullptr));
  return count;
}

void expect_same_products(Mat ours, Mat plain, VecType type) {
  const PetscInt64 before = own_products(ours);
  PetscReal norm = 0;
  OK(MatNorm(plain, NORM_FROBENIUS, &norm));
  for (const bool transposed : {false, true}) {
    EXPECT_THAT(three_products(ours, transposed, type),
                testing::Pointwise(testing::DoubleNear(1e-12 * (1 + norm)),
                                   three_products(plain, transposed, nullptr)))
        << (transposed ? "transposed" : "plain");
  }
  if (const std::string method = method_asked(); method != "auto" && method != "tune") {
    EXPECT_EQ(own_products(ours) - before, method == "csr" ? 0 : 6);
  }
}

std::string viewed(const std::function<PetscErrorCode(PetscViewer)>& view) {
  FILE* file = std::tmpfile();
  PetscViewer viewer = nullptr;
  OK(PetscViewerASCIIOpenWithFILE(PETSC_COMM_WORLD, file, &viewer));
  OK(PetscViewerPushFormat(viewer, PETSC_VIEWER_ASCII_INFO));
  OK(view(viewer));
  OK(PetscViewerPopFormat(viewer));
  OK(PetscViewerDestroy(&viewer));
  std::string text(1 << 18, '\0');
  std::rewind(file);
  EXPECT_LT(std::fread(text.data(), 1, text.size(), file), text.size());
  std::fclose(file);
  MPI_Bcast(text.data(), static_cast<int>(text.size()), MPI_CHAR, 0, PETSC_COMM_WORLD);
  return text.substr(0, text.find('\0'));
}

std::string viewed(Mat A) {
  return viewed([A](PetscViewer viewer) { return MatView(A, viewer); });
}

std::string error_of(const std::function<PetscErrorCode()>& call) {
  std::string message;
  const auto handler = [](MPI_Comm, int, const char*, const char*, PetscErrorCode code,
                          PetscErrorType type, const char* text, void* context) {
    if (type == PETSC_ERROR_INITIAL) *static_cast<std::string*>(context) = text;
    return code;
  };
  OK(PetscPushErrorHandler(handler, &message));
  EXPECT_NE(call(), 0);
  OK(PetscPopErrorHandler());
  return message;
}

}  // namespace test
