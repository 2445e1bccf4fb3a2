// What is particular to sliced and patterns: on a CPU, and their GPU kernels in both places.
#include <gmock/gmock.h>

#include <cmath>

#include <sptc/product/methods.hpp>

#include "support/matrices.hpp"
#include "support/places.hpp"
#include "support/reference.hpp"

namespace test {
namespace {

using sptc::Method;
using sptc::Precision;
using testing::HasSubstr;

enum class Runner { cpu, emulator, gpu };

class ScalarFormats : public testing::TestWithParam<Runner> {
 protected:
  void SetUp() override { SPTC_SKIP_IF_ABSENT(place_); }

  /// Checks a product with each of the matrices, which share a pattern. The report counts the
  /// refreshes that the format could take, and stops at the first that it could not.
  sptc::Report run(Method method, const std::vector<Matrix>& matrices,
                   Precision precision = Precision::fp64, bool transposed = false) const {
    return with_space(place_, [&](const auto& exec) {
      namespace detail = sptc::detail;
      const detail::Space space = exec;
      const Matrix& first = matrices[0];
      const auto offsets = to_view<std::int64_t>(exec, first.offsets);
      const auto indices = to_view<int>(exec, first.indices);
      const std::int64_t inputs = transposed ? first.rows : first.columns;
      const std::int64_t results = transposed ? first.columns : first.rows;
      const int count = std::max(vectors_, 1);
      const detail::Vectors vectors{vectors_, 8, {1, inputs}, {1, results}};
      const Vector x = random_vector(inputs * count);
      const auto x_view = to_view<double>(exec, x);
      std::unique_ptr<detail::Format> format;
      sptc::Report report;
      for (const Matrix& A : matrices) {
        const auto values = to_view<double>(exec, A.values);
        const detail::Csr csr{{A.rows, A.columns, A.entries(), detail::IndexArray(offsets.data()),
                               detail::IndexArray(indices.data())},
                              detail::ValueArray(values.data())};
        if (!format) {
          detail::Request request{space,     csr,  transposed,
                                  precision, true, GetParam() == Runner::emulator};
          request.vectors = vectors;
          format = survey_of(method, request);
          format->build(space);
        } else if (format->refresh(space, csr)) {
          ++report.refreshes;
        } else {
          break;
        }
        report.bytes_per_entry =
            static_cast<double>(format->describe(report)) / static_cast<double>(A.entries());
        const auto y_view = to_view<double>(exec, Vector(results * count, NAN));
        apply_format(*format, space, {1, x_view.data(), 0, y_view.data(), y_view.data(), vectors});
        const Vector y = to_vector(y_view);
        for (int c = 0; c < count; ++c) {
          EXPECT_TRUE(keeps_contract(
              transposed ? transpose(A) : A, {x.begin() + c * inputs, x.begin() + (c + 1) * inputs},
              {y.begin() + c * results, y.begin() + (c + 1) * results}, report.precision));
        }
      }
      return report;
    });
  }

  const Place place_ = GetParam() == Runner::gpu ? Place::gpu : Place::emulator;
  int vectors_ = 0;  ///< for SpMM
};

std::string runner_name(const testing::TestParamInfo<Runner>& info) {
  return std::array{"cpu", "emulator", "gpu"}[static_cast<int>(info.param)];
}

INSTANTIATE_TEST_SUITE_P(On, ScalarFormats,
                         testing::Values(Runner::cpu, Runner::emulator, Runner::gpu), runner_name);

TEST_P(ScalarFormats, AddUpLongRowsOfASmallMatrixInProductAfterProduct) {
  const Matrix A = with_lengths({3, 9000, 0, 2500, 40, 40000}, 50000);
  EXPECT_EQ(run(Method::sliced, {A, A, A}).refreshes, 2);
}

TEST_P(ScalarFormats, RowsOfAThreadShareTheTableIfTheirClassesAgree) {
  for (const int period : {1, 3, 7}) {
    for (const int width : {301, 2}) {
      Matrix A = laplacian(width, 4214 / width);
      for (std::int64_t row = 0; row < A.rows; ++row)
        A.values[A.offsets[row]] += 0.1 * static_cast<double>(row % period);
      A.values.back() = INFINITY;
      const std::string reason = run(Method::patterns, {A}).reason;
      if (width == 2) {
        EXPECT_EQ(reason.find("share the table") != std::string::npos,
                  GetParam() != Runner::cpu && period < 7);
      }
    }
  }
}

TEST_P(ScalarFormats, SeveralVectorsAtOnce) {
  for (const int count : {2, 9}) {
    vectors_ = count;
    for (const Matrix& A : {laplacian(23, 9), in_blocks(laplacian(5, 4), 3),
                            with_lengths({3, 0, 2500, 40, 1, 90}, 3000)}) {
      run(Method::sliced, {A});
      run(Method::patterns, {A});
    }
  }
}

template <class Function>
Matrix mapped(Matrix A, const Function& function) {
  for (double& value : A.values) value = function(value);
  return A;
}

Matrix varied(Matrix A, unsigned seed = 2) {
  A.values = random_vector(A.entries(), seed);
  return A;
}

TEST_P(ScalarFormats, ServeAwkwardMatricesAndTheirNewValues) {
  for (const NamedMatrix& each : awkward_matrices()) {
    SCOPED_TRACE(each.name);
    const Matrix A = varied(each.make());
    for (const Method method : {Method::sliced, Method::patterns})
      EXPECT_EQ(run(method, {A, varied(A, 3)}, Precision::fp64, method == Method::sliced).refreshes,
                1);
  }
}

TEST_P(ScalarFormats, SlicedFindsBlocksFromThePattern) {
  const Matrix nodes = with_lengths({5, 9, 0, 40, 3, 1100, 11}, 1200);
  for (const auto& [size, found] :
       {std::pair(2, "2 x 2"), {3, "3 x 3"}, {4, "4 x 4"}, {5, "5 x 5"}, {6, "3 x 3"}}) {
    Matrix A = in_blocks(nodes, size);
    EXPECT_THAT(run(Method::sliced, {A, varied(A)}).reason, HasSubstr(found));
    EXPECT_THAT(run(Method::sliced, {A}, Precision::f16, true).reason, HasSubstr(found));
    A.indices.back() = 0;
    EXPECT_THAT(run(Method::sliced, {A}).reason, testing::Not(HasSubstr("blocks")));
  }
}

TEST_P(ScalarFormats, SlicedShortensColumnsWhereItCan) {
  const std::vector<int> lengths(300, 128);
  EXPECT_NEAR(run(Method::sliced, {with_lengths(lengths, 50'000)}).bytes_per_entry, 10.2, 0.2);
  EXPECT_NEAR(run(Method::sliced, {with_lengths(lengths, 3'000'000)}).bytes_per_entry, 12.2, 0.2);
}

TEST_P(ScalarFormats, SlicedKeepsHotColumnsAtHand) {
  if (GetParam() == Runner::cpu) GTEST_SKIP() << "a CPU has no shared memory";
  Matrix A =
      with_lengths(std::vector<int>(GetParam() == Runner::gpu ? 300'000 : 20'000, 16), 400'000);
  EXPECT_THAT(run(Method::sliced, {A}).reason, testing::Not(HasSubstr("shared memory")));
  for (std::size_t e = 0; e < A.indices.size(); e += 2) A.indices[e] = A.indices[e] % 2000 * 200;
  EXPECT_THAT(run(Method::sliced, {A, varied(A)}).reason,
              testing::ContainsRegex("; [0-9]+ columns are kept in shared memory"));
}

TEST_P(ScalarFormats, ValuesAreNarrowedIfThatIsExactOrAllowed) {
  const Matrix A = with_lengths(std::vector<int>(70, 9), 100);
  const auto with_digits = [&](int digits, int exponent) {
    return mapped(
        A, [=](double v) { return std::ldexp(std::round(std::ldexp(v, digits - 1)), exponent); });
  };
  const auto stored = [&](const Matrix& matrix, Precision precision) {
    const sptc::Report report = run(Method::sliced, {matrix}, precision);
    return report.reason.substr(report.reason.find("take ") + 5, 1) + " " + name(report.precision);
  };
  EXPECT_EQ(stored(with_digits(11, 900), Precision::fp64), "2 fp64");
  EXPECT_EQ(stored(with_digits(12, 0), Precision::fp64), "4 fp64");
  EXPECT_EQ(stored(with_digits(24, -900), Precision::fp64), "4 fp64");
  EXPECT_EQ(stored(with_digits(25, 0), Precision::fp64), "8 fp64");
  EXPECT_EQ(stored(A, Precision::fp32), "4 fp32");
  EXPECT_EQ(stored(A, Precision::bf16), "2 f16");
  Matrix spread = A;
  spread.values[5] = 1e-10;
  EXPECT_EQ(stored(spread, Precision::f16), "4 fp32");
  spread.values[5] = 1e-50;
  EXPECT_EQ(stored(spread, Precision::f16), "8 fp64");
  EXPECT_EQ(run(Method::sliced, {with_digits(5, 0), with_digits(9, 400), A}).refreshes, 1);
}

TEST_P(ScalarFormats, PatternsStoresNothingThatRepeats) {
  for (const bool periodic : {false, true}) {
    const Matrix A = laplacian(70, 33, periodic);
    const sptc::Report constant =
        run(Method::patterns, {A, mapped(A, [](double v) { return v / 3; }), varied(A)});
    EXPECT_THAT(constant.reason, HasSubstr("9 rows are distinct in offsets or values"));
    EXPECT_LT(constant.bytes_per_entry, 0.3);
    EXPECT_EQ(constant.refreshes, 1);
    const sptc::Report variable = run(Method::patterns, {varied(A), A}, Precision::fp64, periodic);
    EXPECT_THAT(variable.reason, HasSubstr("9 rows are distinct in offsets, and"));
    EXPECT_LT(variable.bytes_per_entry, 8.3);
  }
}

TEST_P(ScalarFormats, PatternsNeedsNeighboursAlikeOnAGpu) {
  const auto with_materials = [](int rows_of_each) {
    Matrix A = laplacian(150, 100);
    for (int row = 0; row < A.rows; ++row)
      A.values[A.offsets[row]] *= 1 + 0.1 * (row / rows_of_each % 97);
    return A;
  };
  EXPECT_THAT(run(Method::patterns, {with_materials(8)}).reason, HasSubstr("offsets or values"));
  EXPECT_THAT(run(Method::patterns, {with_materials(1)}).reason,
              HasSubstr(GetParam() == Runner::cpu ? "offsets or values" : "values take 8 bytes"));
}

Matrix symmetric(Matrix A, double phase) {
  for (int row = 0; row < A.rows; ++row) {
    for (auto e = A.offsets[row]; e < A.offsets[row + 1]; ++e)
      A.values[e] = std::sin(phase + row + A.indices[e] + 0.1 * (row * A.indices[e]));
  }
  return A;
}

TEST_P(ScalarFormats, PatternsStoresHalfOfASymmetricMatrix) {
  if (GetParam() == Runner::cpu) GTEST_SKIP() << "only a GPU does";
  for (const bool periodic : {false, true}) {
    const Matrix A = symmetric(laplacian(130, 70, periodic), 0);
    Matrix nearly = A;
    nearly.values[nearly.offsets[3]] *= 1 + 0x1p-52;
    const sptc::Report report =
        run(Method::patterns, {A, symmetric(A, 1), nearly}, Precision::fp64, periodic);
    EXPECT_THAT(report.reason, HasSubstr("half of the symmetric values"));
    EXPECT_LT(report.bytes_per_entry, 5.2);
    EXPECT_EQ(report.refreshes, 1);
    // Between rows 9 and 10, which a sample of 4096 rows leaves out.
    nearly = A;
    nearly.values[nearly.offsets[10] - 2] = 7;
    EXPECT_THAT(run(Method::patterns, {nearly}).reason, HasSubstr("values take 8 bytes"));
  }
}

TEST_P(ScalarFormats, PatternsToleratesIrregularRows) {
  Matrix A = laplacian(100, 60);
  for (int row = 7; row < A.rows; row += 19) {
    // By the last bit of a value, or by a column.
    if (row % 2 == 0) A.values[A.offsets[row]] *= 1 + (row + 1) * 0x1p-52;
    if (row % 2 == 1) A.indices[A.offsets[row]] = row / 2;
  }
  for (int column = 0; column < 2500; ++column) A.add(2 * column, 0.1 + column);
  A.end_row();
  ++A.rows;
  const sptc::Report report = run(Method::patterns, {A, mapped(A, [](double v) { return -v; })});
  EXPECT_THAT(report.reason, HasSubstr("325 rows are distinct in offsets or values"));
  EXPECT_EQ(report.refreshes, 1);
  EXPECT_LT(run(Method::patterns, {varied(A)}).bytes_per_entry, 8.8);
}

}  // namespace
}  // namespace test
