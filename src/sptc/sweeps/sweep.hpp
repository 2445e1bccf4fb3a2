// A substitution through one triangle of a matrix: x = M^-1 (r - T x), where M holds the nodes'
// diagonal blocks and T what lies beside them on one side. It stores M^-1 T, so the rows of a node
// need not wait for each other.
#pragma once

#include <sptc/sweeps/slices.hpp>
#include <sptc/sweeps/values.hpp>

namespace sptc::detail::sweeps {

/// M^-1 r, where r = b - (the other triangle) * old, to which a multiple of `old` is added.
struct RightSide {
  const double* b;
  /// If it is false, b is taken for M^-1 r itself.
  bool is_inverted = true;
  double factor = 1;  ///< of the whole
  /// Null for zero. Otherwise the matrix is needed too.
  const double* old = nullptr;
  double old_factor = 0;
  Csr matrix{};
};

class Sweep {
 public:
  /// For a matrix that `can_be_swept`.
  Sweep(const Place& place, const Pattern& a, const Levels& levels, Order order);

  /// With the pattern and the nodes that it was made for.
  void take_values(const Space& space, const Csr& a, BlockInverses inverses);
  /// Makes room for so many columns, which lie one after another in each array.
  void reserve(const Space& space, int columns);
  /// x is none of the other arrays. It allocates nothing, and does not wait.
  void solve(const Place& place, const RightSide& right, double* x, int columns = 1) const;

  /// As for `StoredValues`.
  void allow_floats(const Space& space, bool allowed) { values_.allow_floats(space, allowed); }

  std::int64_t rows() const { return rows_; }
  std::int32_t levels() const { return levels_; }
  Order order() const { return order_; }
  /// Of a stored value: 8, 4, or 1 if it only names one of a few numbers.
  int value_bytes() const { return values_.view().bytes; }
  /// An estimate for a recent GPU.
  double seconds() const { return seconds_; }
  std::int64_t bytes() const {
    return (layout_ ? layout_->bytes() : 0) + values_.bytes() + right_.bytes();
  }

 private:
  std::int64_t rows_;
  bool is_upper_;
  Order order_ = Order::by_pencils;
  std::int32_t levels_;
  double seconds_ = 0;
  /// It has one of these two.
  std::optional<Pencils> pencils_;
  std::optional<Layout> layout_;
  StoredValues values_;
  BlockInverses inverses_;
  Pooled<double> right_;
  Pooled<std::uint32_t> ticket_;
};

}  // namespace sptc::detail::sweeps
