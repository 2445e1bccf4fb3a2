#include "spgemm/operands.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

namespace test::spgemm {

Matrix whole(Matrix matrix, unsigned seed) {
  std::minstd_rand random(seed);
  for (double& value : matrix.values) value = static_cast<int>(random() % 7) - 3;
  return matrix;
}

Matrix scattered(int rows, int columns, int longest) {
  std::minstd_rand random(rows + longest);
  std::vector<int> lengths(rows);
  for (int& length : lengths)
    length = static_cast<int>(random() % (std::min(longest, columns) + 1));
  return whole(with_lengths(lengths, columns));
}

Matrix widened(const Matrix& matrix, int height, int width) {
  Matrix wide;
  wide.rows = matrix.rows * height;
  wide.columns = matrix.columns * width;
  for (std::int64_t row = 0; row < wide.rows; ++row) {
    const std::int64_t node = row / height;
    for (auto i = matrix.offsets[node] * width; i < matrix.offsets[node + 1] * width; ++i)
      wide.add(matrix.indices[i / width] * width + i % width, 0);
    wide.end_row();
  }
  return whole(wide);
}

Matrix prolongator(const Matrix& a, int size) {
  Matrix tentative = identity(static_cast<int>(a.columns));
  tentative.columns = (a.columns + size - 1) / size;
  for (std::int32_t& column : tentative.indices) column /= size;
  return whole(sparse_product(a, tentative));
}

Matrix plain_product(const std::vector<Term>& terms) {
  Matrix product;
  for (std::size_t i = terms.size(); i-- > 0;) {
    const Matrix factor = terms[i].is_transposed ? transpose(terms[i].matrix) : terms[i].matrix;
    product = i + 1 == terms.size() ? factor : sparse_product(factor, product);
  }
  return product;
}

testing::AssertionResult is_same(const Matrix& got, const Matrix& expected, double tolerance) {
  if (got.rows != expected.rows || got.columns != expected.columns)
    return testing::AssertionFailure() << "it is " << got.rows << " x " << got.columns;
  if (got.offsets != expected.offsets || got.values.size() != expected.values.size()) {
    return testing::AssertionFailure() << "the offsets differ, with " << got.values.size()
                                       << " values for " << expected.values.size();
  }
  for (std::int64_t e = 0; e < expected.entries(); ++e) {
    const double x = got.values[e];
    const double y = expected.values[e];
    const bool agree = x == y || std::abs(x - y) <= tolerance || (std::isnan(x) && std::isnan(y));
    if (got.indices[e] != expected.indices[e] || !agree) {
      return testing::AssertionFailure()
             << "entry " << e << " is " << x << " in column " << got.indices[e] << ", not " << y
             << " in " << expected.indices[e];
    }
  }
  return testing::AssertionSuccess();
}

std::string where_name(const testing::TestParamInfo<Where>& info) {
  return info.param == Where::host ? "host" : info.param == Where::gpu ? "gpu" : "emulator";
}

void ProductTest::SetUp() { SPTC_SKIP_IF_ABSENT(on_gpu() ? Place::gpu : Place::emulator); }

sptc::detail::Place ProductTest::place() {
  if (on_gpu()) return {Kokkos::DefaultExecutionSpace()};
  return {sptc::detail::HostExec(), GetParam() == Where::emulator};
}

template <class Narrow, class Wide, class T>
sptc::detail::EitherArray<Narrow, Wide> ProductTest::keep(const std::vector<T>& items, bool wide) {
  const auto copy_as = [&](auto type) {
    using Element = decltype(type);
    const auto array = std::make_shared<sptc::detail::Pooled<Element>>(
        place().space, std::vector<Element>(items.begin(), items.end()));
    arrays_.push_back(array);
    return sptc::detail::EitherArray<Narrow, Wide>(array->data());
  };
  return wide ? copy_as(Wide{}) : copy_as(Narrow{});
}

sptc::detail::Csr ProductTest::placed(const Matrix& matrix, Widths widths) {
  return {{matrix.rows, matrix.columns, matrix.entries(),
           keep<std::int32_t, std::int64_t>(matrix.offsets, widths.wide_offsets),
           keep<std::int32_t, std::int64_t>(matrix.indices, widths.wide_indices)},
          keep<float, double>(matrix.values, widths.wide_values)};
}

std::vector<core::Factor> ProductTest::factors_of(const std::vector<Term>& terms, Widths widths) {
  std::map<const Matrix*, sptc::detail::SharedCsr> copies;
  std::vector<core::Factor> factors;
  for (const auto& [matrix, is_transposed] : terms) {
    if (copies.count(&matrix) == 0) copies.emplace(&matrix, placed(matrix, widths));
    factors.push_back(
        {{copies[&matrix], {alone, matrix.rows}, {alone, matrix.columns}}, is_transposed});
  }
  return factors;
}

Matrix ProductTest::fetched(const sptc::detail::SharedCsr& matrix) {
  const sptc::detail::Space space = place().space;
  return {matrix.pattern.rows, matrix.pattern.columns, matrix.own_offsets.on_host(space),
          matrix.own_indices.on_host(space), matrix.own_values.on_host(space)};
}

std::string ProductTest::check(const std::vector<Term>& terms, Widths widths) {
  const std::vector<core::Factor> factors = factors_of(terms, widths);
  core::Chain chain(place(), alone, factors);
  EXPECT_TRUE(is_same(fetched(chain.evaluate(place(), alone, factors).local), plain_product(terms)))
      << chain.describe();
  return chain.describe();
}

}  // namespace test::spgemm
