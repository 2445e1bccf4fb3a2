// Sizes at which counts overflow or memory runs out. Too large for the emulator.
#include <gmock/gmock.h>

#include <sptc/spmv.hpp>

#include "support/places.hpp"

namespace test {

#ifdef KOKKOS_ENABLE_CUDA

using Device = Kokkos::Device<Kokkos::Cuda, Kokkos::CudaSpace>;
using Crs = KokkosSparse::CrsMatrix<float, int, Device, void, int>;
using View = Kokkos::View<float*, Device>;
using Rows = Kokkos::RangePolicy<Kokkos::Cuda, Kokkos::IndexType<std::int64_t>>;

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  cudaMemGetInfo(&free, &total);
  return free;
}

/// Row i has `length` entries of 1 + i % 7, in columns that its neighbours do not have.
Crs ones_in_rows(int rows, int length) {
  const int entries = rows * length;
  const Crs::row_map_type::non_const_type offsets("offsets", rows + 1);
  const Crs::index_type indices("indices", entries);
  const Crs::values_type values("values", entries);
  Kokkos::parallel_for(
      Rows(0, rows + 1), KOKKOS_LAMBDA(std::int64_t i) { offsets(i) = i * length; });
  Kokkos::parallel_for(
      Rows(0, entries), KOKKOS_LAMBDA(std::int64_t e) {
        indices(e) = e % rows;
        values(e) = 1 + e / length % 7;
      });
  return Crs("A", rows, rows, entries, values, offsets, indices);
}

std::int64_t wrong_rows(sptc::SpmvHandle& handle, const Crs& A, const View& x, const View& y) {
  const int length = A.nnz() / A.numRows();
  Kokkos::deep_copy(x, 1);
  sptc::spmv(&handle, "N", 1, A, x, 0, y);
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      Rows(0, A.numRows()),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & sum) {
        if (y(i) != length * (1 + i % 7)) ++sum;
      },
      wrong);
  return wrong;
}

void check_size(int rows, int length) {
  if (free_bytes() < std::size_t{20} * rows * length + (std::size_t{1} << 32))
    GTEST_SKIP() << "too little GPU memory";
  const Crs A = ones_in_rows(rows, length);
  for (const auto method : {sptc::Method::strips, sptc::Method::sliced}) {
    sptc::SpmvHandle handle({method, sptc::Precision::f16});
    EXPECT_EQ(wrong_rows(handle, A, View("x", rows), View("y", rows)), 0);
  }
}

TEST(Large, IdentityOfMoreThan2To24Rows) { check_size((1 << 24) + 1, 1); }

TEST(Large, PaddingPasses2To31WhileTheEntriesDoNot) { check_size(62'000'000, 33); }

void check_many_elements(bool by_columns) {
  constexpr int rows = 17'000'000;
  constexpr int count = 128;
  constexpr std::size_t elements = std::size_t{rows} * count;
  if (free_bytes() < 16 * elements) GTEST_SKIP() << "too little GPU memory";
  const Crs A = ones_in_rows(rows, 2);
  const auto layout = by_columns ? Kokkos::LayoutStride(rows, 1, count, rows)
                                 : Kokkos::LayoutStride(rows, count, count, 1);
  const Kokkos::View<float**, Kokkos::LayoutStride, Device> x("x", layout);
  const Kokkos::View<float**, Kokkos::LayoutStride, Device> y("y", layout);
  Kokkos::parallel_for(
      Rows(0, elements), KOKKOS_LAMBDA(std::int64_t i) { x(i / count, i % count) = i % 61; });
  using sptc::Method;
  for (const auto method : {Method::rows, Method::tiles, Method::condensed, Method::matched,
                            by_columns ? Method::sliced : Method::automatic}) {
    sptc::SpmvHandle handle({method, by_columns ? sptc::Precision::f16 : sptc::Precision::tf32});
    Kokkos::deep_copy(View(y.data(), elements), NAN);
    sptc::spmv(&handle, "N", 1, A, x, 0, y);
    std::int64_t wrong = 0;
    Kokkos::parallel_reduce(
        Rows(0, elements),
        KOKKOS_LAMBDA(std::int64_t i, std::int64_t & sum) {
          const std::int64_t row = i / count;
          const std::int64_t first = 2 * row % rows * count + i % count;
          if (y(row, i % count) != (1 + row % 7) * (first % 61 + (first + count) % 61)) ++sum;
        },
        wrong);
    EXPECT_EQ(wrong, 0) << name(method);
  }
}

TEST(Large, DenseRowsOfMoreThan2To31Elements) { check_many_elements(false); }

TEST(Large, DenseColumnsOfMoreThan2To31Elements) { check_many_elements(true); }

TEST(Large, AutoFallsBackWhenMemoryRunsOut) {
  constexpr int rows = 4'000'000;
  const Crs A = ones_in_rows(rows, 40);
  const View x("x", rows);
  const View y("y", rows);
  sptc::SpmvHandle narrow({sptc::Method::automatic, sptc::Precision::f16});
  sptc::SpmvHandle forced({sptc::Method::strips, sptc::Precision::f16});
  {
    const Kokkos::View<char*, Device> ballast(
        Kokkos::view_alloc("ballast", Kokkos::WithoutInitializing),
        free_bytes() - (std::size_t{1} << 27));
    for (int i = 0; i < 20; ++i) EXPECT_EQ(wrong_rows(narrow, A, x, y), 0);
    EXPECT_EQ(narrow.report().method, sptc::Method::csr);
    EXPECT_THAT(narrow.report().reason, testing::HasSubstr("could not be built"));
    EXPECT_THROW(wrong_rows(forced, A, x, y), std::exception);
  }
  EXPECT_EQ(wrong_rows(forced, A, x, y), 0);
  narrow.reset();
  for (int i = 0; i < 20; ++i) EXPECT_EQ(wrong_rows(narrow, A, x, y), 0);
  EXPECT_NE(narrow.report().method, sptc::Method::csr);
}

#else

TEST(Large, Matrices) { SPTC_SKIP_IF_ABSENT(Place::gpu); }

#endif

}  // namespace test
