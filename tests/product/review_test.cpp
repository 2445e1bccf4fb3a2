// After many products on a GPU, `auto` moves to a format that is dearer to set up.
#include <gmock/gmock.h>

#include <sptc/spmv.hpp>

#include "support/matrices.hpp"
#include "support/places.hpp"
#include "support/reference.hpp"

namespace test {
namespace {

#ifdef KOKKOS_ENABLE_CUDA

using Exec = Kokkos::DefaultExecutionSpace;
using Device = Kokkos::Device<Exec, Exec::memory_space>;
using Crs = KokkosSparse::CrsMatrix<double, int, Device, void, int>;
using sptc::Method;
using testing::HasSubstr;

TEST(Review, UnevenRowsMoveToStripsOnceTheirValuesLast) {
  if (sptc::detail::has_slow_fp64(sptc::detail::device_of(Exec()).capability))
    GTEST_SKIP() << "needs fp64 tensor cores";
  const Matrix matrix = uneven_band(900'000);
  const Crs A = sptc::detail::to_crs_matrix<Crs>(matrix, "test");
  Vector x = random_vector(matrix.columns);
  x[1234] = INFINITY;
  const auto on_gpu = to_view<double>(Exec(), x);
  const auto y = to_view<double>(Exec(), x);
  sptc::SpmvHandle handle;
  const auto method_after = [&](int products, int between_refreshes) {
    for (int product = 1; product <= products; ++product) {
      sptc::spmv(&handle, "N", 1, A, on_gpu, 0, y);
      if (product % between_refreshes == 0) handle.refresh();
    }
    EXPECT_TRUE(keeps_contract(matrix, x, to_vector(y), sptc::Precision::fp64));
    return handle.report().method;
  };
  EXPECT_EQ(method_after(100, 1000), Method::sliced);
  EXPECT_EQ(method_after(1400, 7), Method::sliced);
  EXPECT_EQ(method_after(1000, 2000), Method::strips);
  EXPECT_EQ(method_after(1200, 600), Method::strips);
  EXPECT_EQ(handle.report().analyses, 2);
}

TEST(Review, ColumnsMoveToSharedMemory) {
  if (sptc::detail::has_slow_fp64(sptc::detail::device_of(Exec()).capability))
    GTEST_SKIP() << "needs fp64 tensor cores";
  constexpr int count = 20;
  const Matrix matrix = laplacian(1000, 900);
  const Crs A = sptc::detail::to_crs_matrix<Crs>(matrix, "test");
  const Vector all = random_vector(matrix.columns * count);
  const auto x = to_view<double>(Exec(), all);
  const auto y = to_view<double>(Exec(), all);
  using Block = Kokkos::View<double**, Kokkos::LayoutLeft, Device>;
  const auto last_column = [&](const Vector& block) {
    return Vector(block.end() - matrix.rows, block.end());
  };
  sptc::SpmvHandle handle;
  const auto method_after = [&](int products) {
    for (int product = 0; product < products; ++product)
      sptc::spmv(&handle, "N", 1, A, Block(x.data(), matrix.rows, count), 0,
                 Block(y.data(), matrix.rows, count));
    EXPECT_TRUE(
        keeps_contract(matrix, last_column(all), last_column(to_vector(y)), sptc::Precision::fp64));
    return handle.report().method;
  };
  EXPECT_EQ(method_after(10), Method::patterns);
  EXPECT_EQ(method_after(60), Method::cached);
}

TEST(Review, RowsAreReorderedAndResultsAreNot) {
  constexpr int count = 64;
  const Matrix matrix = in_blocks(laplacian(200, 200), 3);
  const Crs A = sptc::detail::to_crs_matrix<Crs>(matrix, "test");
  const Vector all = random_vector(matrix.columns * count);
  const auto x = to_view<double>(Exec(), all);
  const auto y = to_view<double>(Exec(), all);
  using Block = Kokkos::View<double**, Kokkos::LayoutRight, Device>;
  const auto last_column = [](const Vector& block) {
    Vector column;
    for (std::size_t i = count - 1; i < block.size(); i += count) column.push_back(block[i]);
    return column;
  };
  sptc::SpmvHandle handle({Method::automatic, sptc::Precision::f16});
  const auto reason_after = [&](int products) {
    for (int product = 0; product < products; ++product)
      sptc::spmv(&handle, "N", 1, A, Block(x.data(), matrix.rows, count), 0,
                 Block(y.data(), matrix.rows, count));
    EXPECT_TRUE(
        keeps_contract(matrix, last_column(all), last_column(to_vector(y)), sptc::Precision::f16));
    return handle.report().reason;
  };
  EXPECT_THAT(reason_after(100), testing::Not(HasSubstr("reordering")));
  EXPECT_THAT(reason_after(300), HasSubstr("reordering leaves"));
  EXPECT_EQ(handle.report().analyses, 2);
}

#else

TEST(Review, NeedsAGpu) { GTEST_SKIP() << "needs a GPU and a Kokkos with CUDA"; }

#endif

}  // namespace
}  // namespace test
