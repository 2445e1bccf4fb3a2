// Some or all rows of a matrix in the sliced format, from counting them to multiplying.
#pragma once

#include <sptc/sparse/source.hpp>
#include <sptc/spmv/sliced/cuts.hpp>

namespace sptc::detail::sliced {

/// The distinct rows, which take the place of stored columns.
struct ColumnTable {
  Tags of_rows;  ///< the number of each row's span
  const Span* spans = nullptr;
  const std::int32_t* offsets = nullptr;
};

template <class Exec>
class Slices {
 public:
  /// Only counts. `rows` are the source's, with their block size and limits of length.
  Slices(const Exec& exec, std::shared_ptr<Source<Exec>> source, const Rows& rows);

  /// With a table, blocks are single entries and no row needs pieces.
  void build(const Exec& exec, const ColumnTable& table = {});
  /// False, with nothing changed, if the values no longer fit their narrow type.
  bool refresh(const Exec& exec, const Csr& matrix);
  void apply(const Exec& exec, const Operands& operands) const;

  /// Before it is built, this assumes that there is no table and that no slice is wide.
  std::int64_t product_bytes() const;
  std::int64_t bytes() const { return memory_.bytes() + bytes_of(highs_) + bytes_of(hot_); }
  std::int64_t hot_columns() const { return arrays_.hot_count; }
  std::int64_t blocks() const { return blocks_; }
  /// Of all its warps, once it is built.
  std::int64_t steps() const { return steps_; }
  const Narrowing& narrowing() const { return narrowing_; }

 private:
  bool is_large() const;
  void allocate(const Exec& exec, const ColumnTable& table);
  void write_columns(const Exec& exec);

  std::shared_ptr<Source<Exec>> source_;
  Rows rows_;
  Limits limits_;
  Narrowing narrowing_;
  /// For each window: the blocks before it and, in the low bits, the slices.
  Starts<Exec> starts_;
  std::int64_t blocks_;
  std::int64_t wide_blocks_ = 0;
  std::int64_t steps_ = 0;
  Arrays arrays_;
  Arena<Exec> memory_;
  Buffer<std::uint16_t, Exec> highs_;
  Buffer<std::int32_t, Exec> hot_;
};

}  // namespace sptc::detail::sliced
