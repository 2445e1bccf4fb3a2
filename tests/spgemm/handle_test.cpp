// The public calls for sparse products.
#include <gmock/gmock.h>

#include <sptc/spgemm.hpp>

#include "spgemm/operands.hpp"

namespace test::spgemm {
namespace {

using testing::HasSubstr;

template <class Exec, class Scalar = double, class Offset = int, class Ordinal = int>
using Crs = KokkosSparse::CrsMatrix<Scalar, Ordinal, typename Exec::device_type, void, Offset>;
using HostCrs = Crs<sptc::detail::HostExec>;

template <class CrsMatrix = HostCrs>
CrsMatrix as_crs(const Matrix& matrix) {
  return sptc::detail::to_crs_matrix<CrsMatrix>(matrix, "test");
}

template <class CrsMatrix>
Matrix from_crs(const CrsMatrix& A) {
  return {A.numRows(), A.numCols(), to_vector<std::int64_t>(A.graph.row_map),
          to_vector<std::int32_t>(A.graph.entries), to_vector(A.values)};
}

/// Each pattern serves two sets of values, in other arrays.
template <class CrsMatrix>
void check_calls(const Matrix& a, const Matrix& p, int sorted_copies) {
  const typename CrsMatrix::execution_space exec;
  sptc::SpgemmHandle handle;
  CrsMatrix C;
  for (const bool left : {false, true}) {
    for (const bool right : {false, true}) {
      const Matrix b = right ? transpose(p) : p;
      sptc::spgemm_symbolic(exec, &handle, as_crs<CrsMatrix>(a), left, as_crs<CrsMatrix>(b), right,
                            C);
      for (const unsigned seed : {2, 3}) {
        sptc::spgemm_numeric(exec, &handle, as_crs<CrsMatrix>(whole(a, seed)), left,
                             as_crs<CrsMatrix>(whole(b, seed)), right, C);
        EXPECT_TRUE(
            is_same(from_crs(C), plain_product({{whole(a, seed), left}, {whole(b, seed), right}})));
      }
    }
  }
  const auto A = as_crs<CrsMatrix>(a);
  const auto P = as_crs<CrsMatrix>(p);
  sptc::ptap_symbolic(&handle, A, P, C);
  sptc::ptap_numeric(&handle, A, P, C);
  EXPECT_TRUE(is_same(from_crs(C), plain_product({{p, true}, {a}, {p}})));
  EXPECT_EQ(handle.report().sorted_copies, sorted_copies);
}

class SpgemmCalls : public ProductTest {
 protected:
  template <class Exec>
  static void check_types(const Matrix& a, const Matrix& p, int sorted_copies) {
    check_calls<Crs<Exec>>(a, p, sorted_copies);
    check_calls<Crs<Exec, float, std::size_t, std::int64_t>>(a, p, sorted_copies);
  }

  static void check_all(const Matrix& a, const Matrix& p, int sorted_copies = 0) {
    with_space(on_gpu() ? Place::gpu : Place::emulator, [&](const auto& exec) {
      check_types<std::decay_t<decltype(exec)>>(a, p, sorted_copies);
    });
  }
};

TEST_P(SpgemmCalls, GiveEachProduct) {
  check_all(scattered(2500, 2500, 5), scattered(2500, 70, 3));
}

TEST_P(SpgemmCalls, TakeEmptyMatrices) {
  check_all(scattered(0, 0, 0), scattered(0, 4, 0));
  check_all(scattered(4, 4, 2), scattered(4, 0, 0));
  check_all(scattered(4, 4, 0), scattered(4, 3, 2));
}

TEST_P(SpgemmCalls, TakeUnsortedColumnsThatRepeat) {
  Matrix a = scattered(60, 60, 12);
  Matrix p = scattered(60, 25, 9);
  for (std::int32_t& column : a.indices) column = column * 37 % 30;
  for (std::int32_t& column : p.indices) column = column * 7 % 20;
  check_all(a, p, 2);
}

INSTANTIATE_TEST_SUITE_P(, SpgemmCalls, testing::Values(Where::host, Where::gpu), where_name);

class SpgemmHandles : public testing::Test {
 protected:
  void symbolic() { sptc::spgemm_symbolic(&handle, A, false, B, false, C); }
  void numeric() { sptc::spgemm_numeric(&handle, A, false, B, false, C); }

  static auto refuses(const char* text) {
    return testing::ThrowsMessage<std::invalid_argument>(HasSubstr(text));
  }

  sptc::SpgemmHandle handle;
  HostCrs A = as_crs(from_rows({{1, 2}, {0, 3}}));
  HostCrs B = as_crs(from_rows({{4, 0, 5}, {0, 0, 6}}));
  HostCrs C;
};

TEST_F(SpgemmHandles, Report) {
  EXPECT_THAT(sptc::to_string(handle.report()), HasSubstr("no symbolic phase"));
  symbolic();
  numeric();
  numeric();
  EXPECT_EQ(handle.report().products, 2);
  EXPECT_THAT(sptc::to_string(handle.report()), HasSubstr("3 entries, by rows, on the host"));
}

TEST_F(SpgemmHandles, TakeMatricesOfDifferentTypes) {
  const auto single = as_crs<Crs<sptc::detail::HostExec, float, std::size_t>>(from_crs(A));
  const HostCrs::const_type constant = B;
  sptc::spgemm_symbolic(&handle, single, false, constant, false, C);
  sptc::spgemm_numeric(&handle, single, false, constant, false, C);
  EXPECT_TRUE(is_same(from_crs(C), from_rows({{4, 0, 17}, {0, 0, 18}})));
}

TEST_F(SpgemmHandles, TakeMatricesWithoutArrays) {
  A = B = HostCrs();
  symbolic();
  numeric();
  EXPECT_TRUE(is_same(from_crs(C), Matrix()));
}

TEST_F(SpgemmHandles, RefuseShapesThatDisagree) {
  EXPECT_THAT([&] { sptc::spgemm_symbolic(&handle, A, false, B, true, C); },
              refuses("A is 2 x 2 with 3 entries, and B^T is 3 x 2"));
  EXPECT_THAT([&] { sptc::ptap_symbolic(&handle, B, A, C); }, refuses("and P is 2 x 2"));
  EXPECT_THAT([&] { sptc::ptap_symbolic(nullptr, A, B, C); }, refuses("the handle is null"));
  EXPECT_EQ(C.numRows(), 0);
}

TEST_F(SpgemmHandles, RefuseArraysOutOfRange) {
  for (const int column : {-1, 3}) {
    B.graph.entries(2) = column;
    EXPECT_THAT([&] { symbolic(); }, refuses("outside the matrix's 3 columns, in B"));
  }
  Matrix a = from_crs(A);
  a.offsets[1] = 4;
  A = as_crs(a);
  EXPECT_THAT([&] { symbolic(); }, refuses("row offsets do not rise"));
}

TEST_F(SpgemmHandles, RefuseANumericPhaseWithoutItsSymbolicOne) {
  EXPECT_THAT([&] { numeric(); }, refuses("needs a symbolic one"));
  symbolic();
  EXPECT_THAT([&] { sptc::spgemm_numeric(&handle, A, true, B, false, C); },
              refuses("is A^T B, but the symbolic phase was for A B"));
  EXPECT_THAT([&] { sptc::ptap_numeric(&handle, A, B, C); }, refuses("is P^T A P, but"));
  EXPECT_ANY_THROW(sptc::spgemm_symbolic(&handle, B, false, B, false, C));
  EXPECT_THAT([&] { numeric(); }, refuses("needs a symbolic one"));
}

TEST_F(SpgemmHandles, RefuseChangedSizes) {
  symbolic();
  EXPECT_THAT([&] { sptc::spgemm_numeric(&handle, A, false, B, false, HostCrs()); },
              refuses("C is 0 x 0"));
  EXPECT_THAT([&] { sptc::spgemm_numeric(&handle, A, false, B, false, B); },
              refuses("C has the same array of values as B"));
  B.values = {};
  EXPECT_THAT([&] { numeric(); }, refuses("and 0 values"));
  A = as_crs(identity(2));
  EXPECT_THAT([&] { numeric(); },
              refuses("with 2 entries, but in the symbolic phase it was 2 x 2 with 3"));
}

TEST_F(SpgemmHandles, RefuseAResultThatItsOffsetsCannotCount) {
  using sptc::detail::HostExec;
  const auto factor = sptc::detail::operand_of<HostExec>(A);
  EXPECT_THAT(
      [&] {
        sptc::detail::state_of(&handle).symbolic(HostExec(), {factor, factor}, 2, {});
      },
      testing::ThrowsMessage<std::length_error>(HasSubstr("3 entries, so C needs 64-bit offsets")));
}

}  // namespace
}  // namespace test::spgemm
