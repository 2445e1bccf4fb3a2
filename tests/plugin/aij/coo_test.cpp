// MatSetValuesCOO from arrays on the GPU.
#include <array>
#include <random>

#include "plugin/support.hpp"
#ifdef SPTC_TESTS_USE_GPU
#include <cuda_runtime.h>
#endif

namespace test {
namespace {

constexpr PetscInt order = 23;

/// A copy where the GPU reads it; for one that is emulated, on the host.
template <class T>
std::shared_ptr<T> on_the_gpu(const std::vector<T>& values) {
#ifdef SPTC_TESTS_USE_GPU
  if (T* copy = nullptr; on_real_gpu() && !values.empty()) {
    EXPECT_EQ(cudaMalloc(&copy, values.size() * sizeof(T)), cudaSuccess);
    cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyDefault);
    return {copy, cudaFree};
  }
#endif
  const auto held = std::make_shared<std::vector<T>>(values);
  return {held, held->data()};
}

/// With repeats, negative indices and other ranks' rows. Of several ranks, the last gives nothing.
struct Coordinates {
  Coordinates() {
    std::mt19937 random(PetscGlobalRank);
    for (int i = 0; i < (ranks() > 1 && PetscGlobalRank == ranks() - 1 ? 0 : 400); ++i) {
      rows.push_back(static_cast<PetscInt>(random() % (order + 1)) - 1);
      columns.push_back(static_cast<PetscInt>(random() % (order + 1)) - 1);
    }
  }

  OwnedMat preallocate(const char* type, bool from_gpu, bool ignores_remote = false) const {
    OwnedMat A = empty_mat(type, order, order);
    Coordinates spoilt = *this;
    OK(MatSetOption(A, MAT_IGNORE_OFF_PROC_ENTRIES, ignores_remote ? PETSC_TRUE : PETSC_FALSE));
    OK(from_gpu
           ? MatSetPreallocationCOO(A, rows.size(), on_the_gpu(rows).get(),
                                    on_the_gpu(columns).get())
           : MatSetPreallocationCOO(A, rows.size(), spoilt.rows.data(), spoilt.columns.data()));
    return A;
  }

  std::vector<PetscInt> rows;
  std::vector<PetscInt> columns;
};

TEST(Coo, ValuesOnTheGpuAreSummedThere) {
  if (!on_gpu()) GTEST_SKIP() << "needs a GPU, which may be emulated";
  const Coordinates list;
  for (const bool ignores_remote : {false, true}) {
    const OwnedMat ours = list.preallocate(MATAIJSPTC, ignores_remote, ignores_remote);
    const OwnedMat plain = list.preallocate(MATAIJ, false, ignores_remote);
    const int before = count_of_event("SptcSetValuesCOO");
    unsigned seed = 0;
    for (const InsertMode mode : {INSERT_VALUES, ADD_VALUES, INSERT_VALUES}) {
      const Vector values = random_vector(list.rows.size(), ++seed);
      OK(MatSetValuesCOO(ours, on_the_gpu(values).get(), mode));
      OK(MatSetValuesCOO(plain, values.data(), mode));
      expect_same_products(ours, plain);
      std::array<PetscReal, 2> norms{};
      OK(MatNorm(ours, NORM_1, norms.data()));
      OK(MatNorm(plain, NORM_1, &norms[1]));
      EXPECT_NEAR(norms[0], norms[1], 1e-12);
    }
    EXPECT_EQ(count_of_event("SptcSetValuesCOO") - before, 3);
  }
}

TEST(Coo, HostAndGpuArraysMayAlternateAndADuplicateTakesThem) {
  if (!on_gpu()) GTEST_SKIP() << "needs a GPU, which may be emulated";
  const Coordinates list;
  std::array matrices{list.preallocate(MATAIJSPTC, false), list.preallocate(MATAIJ, false)};
  for (unsigned round = 0; round < 4; ++round) {
    const Vector values = random_vector(list.rows.size(), round + 1);
    OK(MatSetValuesCOO(matrices[0], round == 2 ? values.data() : on_the_gpu(values).get(),
                       ADD_VALUES));
    OK(MatSetValuesCOO(matrices[1], values.data(), ADD_VALUES));
    expect_same_products(matrices[0], matrices[1]);
    for (OwnedMat& A : matrices) {
      // Earlier, a duplicate had no coordinates.
      if (round > 0 || PETSC_VERSION_LT(3, 20, 0)) continue;
      OwnedMat duplicate;
      OK(MatDuplicate(A, MAT_COPY_VALUES, duplicate.out()));
      A = std::move(duplicate);
    }
  }
}

}  // namespace
}  // namespace test
