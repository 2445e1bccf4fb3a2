// Sorts a matrix's rows into classes of equal ones: in their offsets from the diagonal and, if
// asked, in the bits of their values. A hash only finds the row to compare with.
#pragma once

#include <sptc/sparse/source.hpp>

namespace sptc::detail::patterns {

KOKKOS_INLINE_FUNCTION bool same_bits(double a, double b) {
  return bit_cast<std::uint64_t>(a) == bit_cast<std::uint64_t>(b);
}

/// An array of ours, with the type of the rows' values.
inline ValueArray values_at(void* data, const Rows& rows) {
  return rows.values.wide() ? ValueArray(static_cast<const double*>(data))
                            : ValueArray(static_cast<const float*>(data));
}

KOKKOS_INLINE_FUNCTION void overwrite(const ValueArray& ours, std::int64_t place, double value) {
  void* data = const_cast<void*>(ours.data());
  if (ours.wide()) {
    static_cast<double*>(data)[place] = value;
  } else {
    static_cast<float*>(data)[place] = static_cast<float>(value);
  }
}

/// Class 0 is the empty row, whether there is one or not.
struct Table {
  std::int64_t classes = 1;
  std::int64_t entries = 0;
  Tags of_rows{};
  Span* spans = nullptr;
  std::int32_t* examples = nullptr;  ///< a row of each class
  std::int32_t* offsets = nullptr;
  void* values = nullptr;  ///< of the vectors' type, if they were compared
};

template <class Exec>
class Classes {
 public:
  Classes(const Exec& exec, const Rows& rows, bool exhaustive);

  /// Unless it is exhaustive, it gives up once the table would have a quarter of the entries.
  bool find(const Exec& exec, const Source<Exec>& source, bool with_values);
  /// With no arrays.
  const Table& counts() const { return counts_; }
  /// Of the rows that count as empty.
  bool skipped_any() const { return skipped_any_; }
  /// Whether neighbouring rows are of too many classes for a GPU.
  bool are_scattered(const Exec& exec) const;

  /// Fills in all the table's arrays but the values.
  void write(const Exec& exec, const Table& table) const;

 private:
  Rows rows_;
  bool exhaustive_;
  std::int64_t capacity_ = 1024;
  Arena<Exec> memory_;
  std::int32_t* slots_ = nullptr;     ///< of the hash table: a row, or -1
  std::int32_t* examples_ = nullptr;  ///< for each row, the one that stands for its class, or -1
  /// For each row that is an example: the classes before it and, in the low half, their entries.
  std::int64_t* starts_ = nullptr;
  Table counts_;
  bool skipped_any_ = false;
};

/// Takes each class's values from its example, and returns whether all its rows still have them.
template <class Exec>
bool write_values(const Exec& exec, const Source<Exec>& source, const Rows& rows,
                  const Table& table, bool check);

}  // namespace sptc::detail::patterns
