// Sizes at which counts overflow or memory runs out. Too large for the emulator.
#include <gmock/gmock.h>

#include <sptc/spmv.hpp>

#include "spmm/several.hpp"
#include "support/places.hpp"

namespace test {

#ifdef KOKKOS_ENABLE_CUDA

using Device = Kokkos::Device<Kokkos::Cuda, Kokkos::CudaSpace>;
template <class Offset>
using CrsWith = KokkosSparse::CrsMatrix<float, int, Device, void, Offset>;
using Crs = CrsWith<int>;
using View = Kokkos::View<float*, Device>;
using Rows = Kokkos::RangePolicy<Kokkos::Cuda, Kokkos::IndexType<std::int64_t>>;

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  cudaMemGetInfo(&free, &total);
  return free;
}

/// Row i has `length` entries of 1 + i % 7, in columns that its neighbours do not have.
template <class Offset = int>
CrsWith<Offset> ones_in_rows(int rows, int length) {
  using Made = CrsWith<Offset>;
  const Offset entries = Offset{1} * rows * length;
  const typename Made::row_map_type::non_const_type offsets("offsets", rows + 1);
  const typename Made::index_type indices("indices", entries);
  const typename Made::values_type values("values", entries);
  Kokkos::parallel_for(
      Rows(0, rows + 1), KOKKOS_LAMBDA(std::int64_t i) { offsets(i) = i * length; });
  Kokkos::parallel_for(
      Rows(0, entries), KOKKOS_LAMBDA(std::int64_t e) {
        indices(e) = e % rows;
        values(e) = 1 + e / length % 7;
      });
  return Made("A", rows, rows, entries, values, offsets, indices);
}

template <class AnyCrs>
std::int64_t wrong_rows(sptc::SpmvHandle& handle, const AnyCrs& A, const View& x, const View& y) {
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

std::int64_t wrong_elements(const Kokkos::View<float**, Kokkos::LayoutRight, Device>& y,
                            int length) {
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      Rows(0, y.size()),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & sum) {
        if (y.data()[i] != length * (1 + i / y.extent(1) % 7)) ++sum;
      },
      wrong);
  return wrong;
}

template <class Offset = int>
void check_size(int rows, int length) {
  if (free_bytes() < std::size_t{20} * rows * length + (std::size_t{1} << 32))
    GTEST_SKIP() << "too little GPU memory";
  const auto A = ones_in_rows<Offset>(rows, length);
  const View x("x", rows);
  const View y("y", rows);
  using sptc::Method;
  for (const auto method : {Method::strips, Method::sliced, Method::patterns, Method::automatic}) {
    sptc::SpmvHandle handle({method, sptc::Precision::f16});
    for (int product = 0; product < (method == Method::automatic ? 20 : 1); ++product)
      EXPECT_EQ(wrong_rows(handle, A, x, y), 0) << name(method);
    if (method == Method::automatic) continue;
    EXPECT_EQ(handle.report().method, method) << handle.report().reason;
  }
}

TEST(Large, MoreThan2To31Entries) { check_size<std::int64_t>(68'000'000, 32); }

TEST(Large, MoreThan2To31EntriesBySeveralVectors) {
  constexpr int rows = 68'000'000;
  if (free_bytes() < std::size_t{70} << 30) GTEST_SKIP() << "too little GPU memory";
  const auto A = ones_in_rows<std::int64_t>(rows, 32);
  const Kokkos::View<float**, Kokkos::LayoutRight, Device> x("x", rows, 8);
  const Kokkos::View<float**, Kokkos::LayoutRight, Device> y("y", rows, 8);
  Kokkos::deep_copy(x, 1);
  using sptc::Method;
  for (const auto method : {Method::rows, Method::tiles, Method::condensed, Method::matched,
                            Method::clustered, Method::cached}) {
    if (!runs_at(Place::gpu, method)) continue;
    sptc::SpmvHandle handle({method, sptc::Precision::f16});
    Kokkos::deep_copy(y, NAN);
    sptc::spmv(&handle, "N", 1, A, x, 0, y);
    EXPECT_EQ(wrong_elements(y, 32), 0) << name(method);
    // The padding of the others may not fit in memory.
    if (method == Method::rows || handle.report().method == method) {
      EXPECT_EQ(handle.report().method, method);
    } else {
      EXPECT_THAT(handle.report().reason, testing::HasSubstr("could not be built"));
    }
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
  for (const auto method :
       {Method::rows, Method::tiles, Method::condensed, Method::matched, Method::clustered,
        Method::cached, by_columns ? Method::sliced : Method::automatic}) {
    const bool clustered = method == Method::clustered;
    if (clustered && !runs_at(Place::gpu, method)) continue;
    sptc::SpmvHandle handle(
        {method, by_columns || clustered ? sptc::Precision::f16 : sptc::Precision::tf32});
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

TEST(Large, MoreColumnsThanALaunchMayHave) {
  const Crs A = ones_in_rows(5, 1);
  const Kokkos::View<float**, Kokkos::LayoutRight, Device> x("x", 5, 1'048'561);
  const Kokkos::View<float**, Kokkos::LayoutRight, Device> y("y", 5, 1'048'561);
  Kokkos::deep_copy(x, 1);
  using sptc::Method;
  for (const auto method : {Method::rows, Method::tiles, Method::condensed, Method::matched}) {
    sptc::SpmvHandle handle({method, sptc::Precision::f16});
    Kokkos::deep_copy(y, NAN);
    sptc::spmv(&handle, "N", 1, A, x, 0, y);
    EXPECT_EQ(wrong_elements(y, 1), 0) << name(method);
    EXPECT_EQ(handle.report().method, method);
  }
}

TEST(Large, SetUpFallsBackWhenMemoryRunsOut) {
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
    EXPECT_EQ(wrong_rows(forced, A, x, y), 0);
    EXPECT_THAT(forced.report().reason, testing::HasSubstr("strips could not be built"));
  }
  forced.reset();
  EXPECT_EQ(wrong_rows(forced, A, x, y), 0);
  EXPECT_EQ(forced.report().method, sptc::Method::strips);
  narrow.reset();
  for (int i = 0; i < 20; ++i) EXPECT_EQ(wrong_rows(narrow, A, x, y), 0);
  EXPECT_NE(narrow.report().method, sptc::Method::csr);
}

#else

TEST(Large, Matrices) { SPTC_SKIP_IF_ABSENT(Place::gpu); }

#endif

}  // namespace test
