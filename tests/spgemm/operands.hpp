// Factors for the tests of sparse products, and the plain product that those answer to.
#pragma once

#include <sptc/spgemm/chain.hpp>

#include "support/matrices.hpp"
#include "support/places.hpp"

namespace test::spgemm {

namespace core = sptc::detail::spgemm;

/// The same pattern with whole numbers from -3 to 3, whose sums are exact in any order.
Matrix whole(Matrix matrix, unsigned seed = 1);
/// With whole numbers, and 0 to `longest` of them in each row.
Matrix scattered(int rows, int columns, int longest);
/// Each entry becomes a full block of whole numbers.
Matrix widened(const Matrix& matrix, int height, int width);
/// The pattern of smoothed aggregation, if each `size` rows in turn are an aggregate.
Matrix prolongator(const Matrix& a, int size);

/// A matrix in a product, which it refers to.
struct Term {
  const Matrix& matrix;
  bool is_transposed = false;
};

Matrix plain_product(const std::vector<Term>& terms);

/// NaNs count as equal.
testing::AssertionResult is_same(const Matrix& got, const Matrix& expected, double tolerance = 0);

struct Widths {
  bool wide_offsets = false;
  bool wide_indices = false;
  bool wide_values = true;
};

enum class Where { host, emulator, gpu };

inline const auto everywhere = testing::Values(Where::host, Where::emulator, Where::gpu);
inline const auto in_kernels = testing::Values(Where::emulator, Where::gpu);
std::string where_name(const testing::TestParamInfo<Where>& info);

class ProductTest : public testing::TestWithParam<Where> {
 protected:
  void SetUp() override;

  static bool on_gpu() { return GetParam() == Where::gpu; }
  static sptc::detail::Place place();

  /// The copy lasts as long as the test.
  sptc::detail::Csr placed(const Matrix& matrix, Widths widths = {});
  /// A matrix that comes twice is copied once.
  std::vector<core::Factor> factors_of(const std::vector<Term>& terms, Widths widths = {});
  static Matrix fetched(const sptc::detail::SharedCsr& matrix);

  /// Expects the plain product, and returns the chain's description.
  std::string check(const std::vector<Term>& terms, Widths widths = {});

  const sptc::detail::Ranks alone{};

 private:
  template <class Narrow, class Wide, class T>
  sptc::detail::EitherArray<Narrow, Wide> keep(const std::vector<T>& items, bool wide);

  std::vector<std::shared_ptr<void>> arrays_;
};

}  // namespace test::spgemm
