// The public calls for triangular solves and Gauss-Seidel.
#include <gmock/gmock.h>

#include <sptc/sweeps.hpp>

#include "support/places.hpp"
#include "sweeps/plain.hpp"

namespace test::sweeps {
namespace {

using sptc::detail::HostExec;
using sptc::detail::to_crs_matrix;

template <class Exec, class Scalar = double, class Index = int>
using Crs = KokkosSparse::CrsMatrix<Scalar, Index, typename Exec::device_type, void, Index>;

template <class CrsMatrix>
constexpr double tolerance_of = sizeof(typename CrsMatrix::value_type) == 8 ? 1e-12 : 1e-5;

template <class CrsMatrix>
typename CrsMatrix::values_type vector_for(const Vector& values) {
  return sptc::detail::copy_to_view<typename CrsMatrix::values_type>("test", values);
}

Matrix scaled(Matrix a, double factor) {
  for (double& value : a.values) value *= factor;
  return a;
}

template <class CrsMatrix>
void check_solves(const Matrix& a) {
  const typename CrsMatrix::execution_space exec;
  const Vector b = random_vector(a.rows);
  const auto x = vector_for<CrsMatrix>(b);
  for (const bool upper : {false, true}) {
    const auto is_solution = [&](double factor) {
      return agrees(to_vector(x), substituted(scaled(a, factor), upper, b),
                    tolerance_of<CrsMatrix>);
    };
    const auto A = to_crs_matrix<CrsMatrix>(a, "test");
    sptc::SptrsvHandle handle(upper ? sptc::Triangle::upper : sptc::Triangle::lower);
    sptc::sptrsv_symbolic(exec, &handle, A);
    sptc::sptrsv_solve(exec, &handle, A, vector_for<CrsMatrix>(b), x);
    EXPECT_TRUE(is_solution(1));

    Kokkos::deep_copy(A.values, vector_for<CrsMatrix>(scaled(a, 2).values));
    handle.refresh();
    Kokkos::deep_copy(x, vector_for<CrsMatrix>(b));
    sptc::sptrsv_solve(&handle, A, x, x);
    EXPECT_TRUE(is_solution(2)) << "refreshed, and in place";

    for (const double factor : {3, 4}) {
      sptc::sptrsv_solve(&handle, to_crs_matrix<CrsMatrix>(scaled(a, factor), "test"),
                         vector_for<CrsMatrix>(b), x);
      EXPECT_TRUE(is_solution(factor)) << "in other arrays";
    }
  }
}

template <class CrsMatrix>
void check_gauss_seidel(const Matrix& a) {
  const auto A = to_crs_matrix<CrsMatrix>(a, "test");
  const Vector right = random_vector(a.rows);
  const auto b = vector_for<CrsMatrix>(right);
  Vector expected = random_vector(a.rows, 3);
  const auto x = vector_for<CrsMatrix>(expected);
  System s{a};
  const auto follows = [&](const std::string& sweeps, double omega) {
    for (const char way : sweeps) {
      if (way == '0') std::fill(expected.begin(), expected.end(), 0);
      if (way != '0') relax_plainly(s, way == 'b', omega, 0, right, expected);
    }
    EXPECT_TRUE(agrees(to_vector(x), expected, tolerance_of<CrsMatrix>)) << sweeps;
  };
  sptc::GaussSeidelHandle handle;
  sptc::gauss_seidel_symbolic(&handle, A);
  sptc::gauss_seidel_numeric(&handle, A);
  sptc::forward_sweep_gauss_seidel_apply(&handle, A, x, b, false, 1, 1);
  follows("f", 1);
  sptc::backward_sweep_gauss_seidel_apply(&handle, A, x, b, true, 1.3, 2);
  follows("0bb", 1.3);
  sptc::symmetric_gauss_seidel_apply(&handle, A, x, b, true, 1.3, 2);
  follows("0fbfb", 1.3);

  s.a = scaled(a, 2);
  Kokkos::deep_copy(A.values, vector_for<CrsMatrix>(s.a.values));
  sptc::gauss_seidel_numeric(&handle, A);
  sptc::symmetric_gauss_seidel_apply(&handle, A, x, b, false, 1.3, 1);
  follows("fb", 1.3);
  sptc::symmetric_gauss_seidel_apply(&handle, A, x, b, false, 1, 0);
  follows("", 1);
  sptc::symmetric_gauss_seidel_apply(&handle, A, x, b, true, 1, 0);
  follows("0", 1);
}

template <class Exec>
void check_calls() {
  for (const Matrix& a : {grid(30, 20, 10), irregular(700, 40, 300), identity(1), Matrix()}) {
    check_solves<Crs<Exec>>(a);
    check_solves<Crs<Exec, float, std::int64_t>>(a);
    check_gauss_seidel<Crs<Exec>>(a);
    check_gauss_seidel<Crs<Exec, float, std::int64_t>>(a);
  }
}

TEST(SweepCalls, OnTheHost) { check_calls<HostExec>(); }

TEST(SweepCalls, OnTheGpu) {
  SPTC_SKIP_IF_ABSENT(Place::gpu);
  check_calls<Kokkos::DefaultExecutionSpace>();
}

using HostCrs = Crs<HostExec>;

HostCrs on_host(const Matrix& a) { return to_crs_matrix<HostCrs>(a, "test"); }

TEST(SweepCalls, TakeStridedVectorsAndReport) {
  const HostCrs A = on_host(from_rows({{2, 0, 9}, {1, 4, 0}, {0, 1, 8}}));
  const Kokkos::View<double**, Kokkos::LayoutRight, HostExec> both("test", 3, 2);
  for (int row = 0; row < 3; ++row) both(row, 0) = 2 + 7 * row;
  sptc::SptrsvHandle handle(sptc::Triangle::lower);
  EXPECT_EQ(to_string(handle.report()), "there has been no symbolic phase\n");
  sptc::sptrsv_symbolic(&handle, A);
  sptc::sptrsv_solve(&handle, A, Kokkos::subview(both, Kokkos::ALL, 0),
                     Kokkos::subview(both, Kokkos::ALL, 1));
  EXPECT_EQ(to_vector(both), Vector({2, 1, 9, 2, 16, 1.75}));
  EXPECT_THAT(to_string(handle.report()), testing::StartsWith("3 levels, by "));
}

#define SPTC_EXPECT_REFUSAL(call, words) \
  EXPECT_THAT([&] { call; },             \
              testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(words)))

TEST(SweepCalls, RefuseBadPatterns) {
  const Matrix good = from_rows({{1, 2}, {3, 4}});
  const auto with_column = [&](int entry, int column) {
    const HostCrs A = on_host(good);
    A.graph.entries(entry) = column;
    return A;  // NOLINT(performance-no-automatic-move)
  };
  sptc::SptrsvHandle handle(sptc::Triangle::upper);
  const auto symbolic = [&](const HostCrs& A) { sptc::sptrsv_symbolic(&handle, A); };
  symbolic(on_host(good));
  SPTC_EXPECT_REFUSAL(symbolic(on_host(from_rows({{1, 2}}))),
                      "sptc::sptrsv: A is 1 x 2 with 2 entries, and not square");
  SPTC_EXPECT_REFUSAL(symbolic(on_host(from_rows({{1, 2}, {3, 0}}))), "row 1 has no diagonal");
  SPTC_EXPECT_REFUSAL(symbolic(with_column(2, 1)), "columns of row 1 are unsorted, or repeat");
  SPTC_EXPECT_REFUSAL(symbolic(with_column(3, 2)), "column");
  SPTC_EXPECT_REFUSAL(sptc::sptrsv_symbolic(nullptr, on_host(good)), "the handle is null");
  EXPECT_EQ(handle.report().method, "");
}

TEST(SweepCalls, RefuseBadCallsAndLeaveXUntouched) {
  const HostCrs A = on_host(from_rows({{1, 2}, {3, 4}}));
  const auto b = vector_for<HostCrs>({1, 7});
  const auto x = vector_for<HostCrs>({5, 6});
  const auto longer = vector_for<HostCrs>({1, 2, 3});
  sptc::SptrsvHandle lower(sptc::Triangle::lower);
  sptc::GaussSeidelHandle handle;
  const auto relax = [&](double omega, int iterations) {
    sptc::symmetric_gauss_seidel_apply(&handle, A, x, b, true, omega, iterations);
  };
  SPTC_EXPECT_REFUSAL(sptc::sptrsv_solve(&lower, A, b, x), "needs a symbolic phase");
  SPTC_EXPECT_REFUSAL(sptc::gauss_seidel_numeric(&handle, A), "needs a symbolic phase");
  sptc::sptrsv_symbolic(&lower, A);
  sptc::gauss_seidel_symbolic(&handle, A);
  SPTC_EXPECT_REFUSAL(relax(1, 1), "sptc::gauss_seidel: this call needs a numeric phase");
  sptc::gauss_seidel_numeric(&handle, A);
  SPTC_EXPECT_REFUSAL(relax(1, -1), "negative");
  SPTC_EXPECT_REFUSAL(relax(HUGE_VAL, 1), "omega");
  SPTC_EXPECT_REFUSAL(sptc::sptrsv_solve(&lower, A, longer, x), "b has 3 and x has 2");
  SPTC_EXPECT_REFUSAL(sptc::sptrsv_solve(&lower, A, b, longer), "b has 2 and x has 3");
  SPTC_EXPECT_REFUSAL(sptc::sptrsv_solve(&lower, on_host(identity(2)), b, x),
                      "in the symbolic phase it was 2 x 2 with 4 entries");
  for (const double diagonal : {0.0, std::nan("")}) {
    A.values(3) = diagonal;
    SPTC_EXPECT_REFUSAL(sptc::sptrsv_solve(&lower, A, b, x), "entry of row 1 is zero, or not");
    SPTC_EXPECT_REFUSAL(sptc::gauss_seidel_numeric(&handle, A), "entry of row 1 is zero, or not");
    SPTC_EXPECT_REFUSAL(relax(1, 1), "needs a numeric phase");
  }
  EXPECT_EQ(to_vector(x), Vector({5, 6}));
  A.values(3) = 2;
  sptc::sptrsv_solve(&lower, A, b, x);
  EXPECT_EQ(to_vector(x), Vector({1, 2}));
}

}  // namespace
}  // namespace test::sweeps
