#include <sptc/spgemm/host.hpp>

#include <algorithm>
#include <vector>

namespace sptc::detail::spgemm {
namespace {

/// Numbers the columns of one row as they come. Its memory follows the longest row, whereas a dense
/// array would cost each thread the whole width of B.
class RowColumns {
 public:
  const std::vector<std::int32_t>& list() const { return list_; }

  void clear() {
    list_.clear();
    ++row_;
  }

  std::int32_t number_of(std::int32_t column) {
    Slot& slot = slot_of(column);
    if (slot.row == row_) return slot.number;
    const auto number = static_cast<std::int32_t>(list_.size());
    slot = {row_, column, number};
    list_.push_back(column);
    if (4 * list_.size() > slots_.size()) grow();
    return number;
  }

 private:
  /// It is free unless it is from the current row.
  struct Slot {
    std::uint32_t row = 0;
    std::int32_t column = 0;
    std::int32_t number = 0;
  };

  Slot& slot_of(std::int32_t column) {
    for (std::uint64_t i = static_cast<std::uint64_t>(column) * 0x9E3779B97F4A7C15U >> (64 - bits_);
         ; i = (i + 1) & (slots_.size() - 1)) {
      if (slots_[i].row != row_ || slots_[i].column == column) return slots_[i];
    }
  }

  void grow() {
    slots_.assign(std::size_t{1} << ++bits_, {});
    for (std::size_t i = 0; i < list_.size(); ++i)
      slot_of(list_[i]) = {row_, list_[i], static_cast<std::int32_t>(i)};
  }

  int bits_ = 10;
  std::uint32_t row_ = 1;
  std::vector<Slot> slots_ = std::vector<Slot>(std::size_t{1} << bits_);
  std::vector<std::int32_t> list_;
};

/// Calls `body(entry of A, entry of B, the number of its column)` for each multiplication of a row.
template <class Body>
void for_products(const Pattern& a, const Pattern& b, std::int64_t row, RowColumns& columns,
                  const Body& body) {
  for (std::int64_t e = a.offsets[row], end = a.offsets[row + 1]; e < end; ++e) {
    const std::int64_t middle = a.indices[e];
    for (std::int64_t f = b.offsets[middle], last = b.offsets[middle + 1]; f < last; ++f)
      body(e, f, columns.number_of(static_cast<std::int32_t>(b.indices[f])));
  }
}

/// Calls `done(row, its columns)`, which are in no order.
template <class Done>
void collect_columns(const Pattern& a, const Pattern& b, std::int64_t first, std::int64_t end,
                     const Done& done) {
  RowColumns columns;
  for (std::int64_t row = first; row < end; ++row) {
    columns.clear();
    for_products(a, b, row, columns, [](std::int64_t, std::int64_t, std::int32_t) {});
    done(row, columns.list());
  }
}

}  // namespace

void count_on_host(const Pattern& a, const Pattern& b, std::int64_t first, std::int64_t end,
                   std::int32_t* counts) {
  collect_columns(a, b, first, end,
                  [&](std::int64_t row, const std::vector<std::int32_t>& columns) {
                    counts[row] = static_cast<std::int32_t>(columns.size());
                  });
}

void list_on_host(const Pattern& a, const Pattern& b, std::int64_t first, std::int64_t end,
                  const std::int64_t* offsets, std::int32_t* indices) {
  collect_columns(a, b, first, end,
                  [&](std::int64_t row, const std::vector<std::int32_t>& columns) {
                    std::copy(columns.begin(), columns.end(), indices + offsets[row]);
                    std::sort(indices + offsets[row], indices + offsets[row + 1]);
                  });
}

void sum_on_host(const Csr& a, const Csr& b, const Pattern& c, std::int64_t first, std::int64_t end,
                 double* values) {
  RowColumns columns;
  for (std::int64_t row = first; row < end; ++row) {
    const std::int64_t begin = c.offsets[row];
    const std::int64_t length = c.length(row);
    double* sums = values + begin;
    columns.clear();
    for (std::int64_t i = 0; i < length; ++i) {
      columns.number_of(static_cast<std::int32_t>(c.indices[begin + i]));
      sums[i] = 0;
    }
    for_products(a.pattern, b.pattern, row, columns,
                 [&](std::int64_t e, std::int64_t f, std::int32_t place) {
                   // It is beyond the row only if the caller has changed a pattern.
                   if (place < length) sums[place] += a.values[e] * b.values[f];
                 });
  }
}

}  // namespace sptc::detail::spgemm
