// What the SpMM methods make of particular matrices, as their reports show it.
#include <gmock/gmock.h>

#include <sptc/sparse/format.hpp>
#include <sptc/spmm/sample.hpp>

#include "spmm/several.hpp"

namespace test {
namespace {

using sptc::Method;
using sptc::Precision;
using testing::HasSubstr;

class SpmmFormats : public testing::TestWithParam<Place> {
 protected:
  void SetUp() override { SPTC_SKIP_IF_ABSENT(GetParam()); }

  static sptc::Report report_of(const Matrix& A, const sptc::Options& options,
                                bool by_columns = true) {
    return expect_contract(A, random_columns(A.columns, 8),
                           {GetParam(), options, {by_columns}, {by_columns}});
  }
};

INSTANTIATE_TEST_SUITE_P(On, SpmmFormats, both_places,
                         [](const auto& each) { return name(each.param); });

/// Dense blocks of 16 rows, whose rows are dealt out like cards.
Matrix dealt_blocks(int blocks) {
  Matrix A;
  A.rows = A.columns = 16L * blocks;
  for (int row = 0; row < 16 * blocks; ++row) {
    for (int k = 0; k < 16; ++k) A.add(row % blocks * 16 + k, 1 + (row + k) % 5);
    A.end_row();
  }
  return A;
}

TEST_P(SpmmFormats, ReorderingFindsRowsThatBelongTogether) {
  const Matrix A = dealt_blocks(32);
  for (const Method method : {Method::tiles, Method::condensed, Method::matched}) {
    const sptc::Report report = report_of(A, {method, Precision::f16, true});
    EXPECT_THAT(report.reason, HasSubstr("reordering leaves 6% of"));
    EXPECT_LT(report.bytes_per_entry, report_of(A, {method, Precision::f16}).bytes_per_entry);
  }
  EXPECT_THAT(
      report_of(in_blocks(identity(9), 16), {Method::condensed, Precision::fp64, true}).reason,
      HasSubstr("keep their order"));
}

TEST_P(SpmmFormats, CondensedStoresNoPaddingAndMatchedHalfOfIt) {
  const Matrix A = with_lengths(std::vector(64, 30), 100'000);
  const double full = report_of(A, {Method::tiles, Precision::tf32}).bytes_per_entry;
  EXPECT_NEAR(report_of(A, {Method::condensed, Precision::tf32}).bytes_per_entry, 10.5, 1);
  // The windows of `tiles` have 8 rows here, and those of `matched` 16.
  EXPECT_NEAR(full, 8 * 4 + 4, 2);
  EXPECT_NEAR(report_of(A, {Method::matched, Precision::tf32}).bytes_per_entry, 16 * 4 / 2.0 + 8,
              4);
}

TEST(Sharing, CountsTheLinesThatAClusterReads) {
  // A cluster's 384 entries read 8 lines of the diagonal, 1 that all share, and 128 of their own.
  Matrix A;
  A.columns = 20'000'000;
  for (A.rows = 0; A.rows < 1'024'000; ++A.rows) {
    for (const std::int64_t column : {A.rows, std::int64_t{2'000'000}, 3'000'000 + 16 * A.rows})
      A.add(column, 1);
    A.end_row();
  }
  using sptc::detail::IndexArray;
  const sptc::detail::Csr csr{
      {A.rows, A.columns, A.entries(), IndexArray(A.offsets.data()), IndexArray(A.indices.data())},
      sptc::detail::ValueArray(A.values.data())};
  sptc::detail::Request request{sptc::detail::HostExec(), csr, false, Precision::fp64};
  request.vectors = {8, 8, {1, A.columns}, {1, A.rows}};
  EXPECT_NEAR(sptc::detail::spmm::sample_sharing(request, true).cluster_lines, 137.0 / 384, 0.01);
}

TEST_P(SpmmFormats, TuneTimesTheMethodsThatSuitTheLayout) {
  const Matrix A = in_blocks(laplacian(9, 8), 3);
  const std::string for_columns = report_of(A, {Method::tune}).reason;
  const std::string for_rows = report_of(A, {Method::tune}, false).reason;
  EXPECT_THAT(for_columns, HasSubstr("sliced"));
  EXPECT_THAT(for_rows, testing::Not(HasSubstr("sliced")));
  EXPECT_EQ(for_rows.find("condensed") != std::string::npos, GetParam() == Place::gpu);
}

TEST_P(SpmmFormats, AutoLeavesAFirstNarrowProductToCsr) {
  for (const bool by_columns : {true, false})
    EXPECT_EQ(report_of(laplacian(30, 20), {}, by_columns).method, Method::csr);
}

}  // namespace
}  // namespace test
