#include <sptc/stencil/matrix/row_list.hpp>

#include <algorithm>
#include <map>
#include <numeric>

#include <sptc/core/wide_vectors.hpp>

namespace sptc::detail::stencil {
namespace {

constexpr int lanes = Lanes<double>::count;
/// Fewer are done sooner than the vector code is called.
constexpr std::size_t least_entries_for_slices = 24;

}  // namespace

template <class T>
class RowList<T>::Builder {
 public:
  Builder(std::int32_t rows, const std::vector<ListedEntry>& entries)
      : rows_(rows), starts_(rows + std::size_t{2}), sorted_(entries.size()) {
    for (const ListedEntry& entry : entries) ++starts_[entry.row + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const ListedEntry& entry : entries) sorted_[starts_[entry.row + 1]++] = entry;
    for (std::int32_t row = 0; row < rows; ++row) {
      std::sort(sorted_.begin() + starts_[row], sorted_.begin() + starts_[row + 1],
                [](const ListedEntry& a, const ListedEntry& b) { return a.column < b.column; });
    }
  }

  std::array<Slices, kinds> slice(bool keeps_empty_rows) {
    std::map<int, std::vector<std::int32_t>> waiting;  // by their lengths
    for (std::int32_t row = 0, count = 1; row < rows_; row += count) {
      count = 1;
      if (length_of(row) == 0 && !keeps_empty_rows) continue;
      if (sorted_.size() < least_entries_for_slices) {
        append(single, {row}, 1);
      } else if (count = count_alike(row, 1); count == lanes) {
        append(adjacent, {row, row + 1, row + 2, row + 3});
      } else if (count = count_alike(row, 0);
                 count == 2 && is_like(row, row + 2, 2) && is_like(row, row + 3, 2)) {
        count = lanes;
        append(pairs, {row, row + 1, row + 2, row + 3});
      } else if (count > 1) {
        append(same, {row, row + 1, row + 2, row + 3}, count);
      } else {
        std::vector<std::int32_t>& others = waiting[length_of(row)];
        others.push_back(row);
        if (others.size() < lanes) continue;
        append(scattered, {others[0], others[1], others[2], others[3]});
        others.clear();
      }
    }
    for (const auto& [length, others] : waiting) {
      for (const std::int32_t row : others) append(single, {row}, 1);
    }
    // A slice of fewer rows still reads a whole register.
    if (std::vector<T>& values = slices_[same].values; !values.empty())
      values.resize(values.size() + lanes);
    return std::move(slices_);
  }

 private:
  int length_of(std::int32_t row) const {
    return static_cast<int>(starts_[row + 1] - starts_[row]);
  }
  const ListedEntry* entries_of(std::int64_t row) const { return sorted_.data() + starts_[row]; }

  /// Whether the second row has the first one's columns, plus `step`.
  bool is_like(std::int32_t first, std::int64_t second, int step) const {
    return second < rows_ &&
           std::equal(entries_of(first), entries_of(first + 1), entries_of(second),
                      entries_of(second + 1), [step](const ListedEntry& a, const ListedEntry& b) {
                        return a.column + step == b.column;
                      });
  }

  int count_alike(std::int32_t first, int step) const {
    int count = 1;
    while (count < lanes && is_like(first, first + count, step * count)) ++count;
    return count;
  }

  void append(Kind kind, const std::array<std::int32_t, lanes>& rows, int count = lanes) {
    auto& [numbers, values] = slices_[kind];
    const int listed = kind == scattered ? lanes : 1;
    if (kind == same) numbers.push_back(count);
    numbers.push_back(length_of(rows[0]));
    numbers.insert(numbers.end(), rows.begin(), rows.begin() + listed);
    for (int e = 0; e < length_of(rows[0]); ++e) {
      for (int i = 0; i < listed; ++i) numbers.push_back(entries_of(rows[i])[e].column);
      for (int i = 0; i < count; ++i)
        values.push_back(static_cast<T>(entries_of(rows[i])[e].value));
    }
  }

  std::int32_t rows_;
  std::vector<std::int64_t> starts_;
  std::vector<ListedEntry> sorted_;
  std::array<Slices, kinds> slices_;
};

template <class T>
RowList<T>::RowList(std::int32_t rows, const std::vector<ListedEntry>& entries,
                    bool keeps_empty_rows)
    : slices_(Builder(rows, entries).slice(keeps_empty_rows)) {
  for (const Kind kind : {adjacent, same, pairs, scattered})
    has_slices_ |= !slices_[kind].numbers.empty();
}

template <class T>
template <typename RowList<T>::Kind Columns, int Count>
void RowList<T>::multiply_slice(const Operands& operands, const std::int32_t*& numbers,
                                const T*& values) {
  using Register = typename Lanes<T>::Register;
  constexpr int listed = Columns == scattered ? lanes : 1;
  const auto gather = [](Register& to, const T* from, const std::int32_t* at, int step) {
    if (Columns == scattered) {
      to = Register{from[at[0]], from[at[1]], from[at[2]], from[at[3]]};
    } else if (step == 0 && Columns == pairs) {
      to = Register{from[*at], from[*at], from[*at + 2], from[*at + 2]};
    } else if (step == 0) {
      to = Register{from[*at], from[*at], from[*at], from[*at]};
    } else if (Count == lanes) {
      to = *Lanes<T>::at(from + *at);
    } else {
      to = Register{from[*at], from[*at + 1], from[*at + Count - 1]};
    }
  };
  const auto add_next = [&](Register& sums) {
    Register x;
    gather(x, operands.x, numbers, Columns == adjacent ? 1 : 0);
    sums += *Lanes<T>::at(values) * x;
    numbers += listed;
    values += Count;
  };
  const int length = *numbers;
  const std::int32_t* const rows = numbers + 1;
  numbers = rows + listed;
  // In long rows, a single sum would wait for the addition before.
  Register sums{};
  Register others{};
  for (int left = length / 2; left > 0; --left) {
    add_next(sums);
    add_next(others);
  }
  if (length % 2 != 0) add_next(sums);
  sums = operands.alpha * (sums + others);
  if (operands.beta != 0) {
    gather(others, operands.addend, rows, 1);
    sums += operands.beta * others;
  }
  if (Columns != scattered && Count == lanes) {
    *Lanes<T>::at(operands.y + *rows) = sums;
    return;
  }
  for (int i = 0; i < Count; ++i)
    operands.y[Columns == scattered ? rows[i] : std::int64_t{*rows} + i] = sums[i];
}

template <class T>
void RowList<T>::multiply_slices(const Operands& given) const {
  with_wide_vectors([this, &given] {
    const Operands operands = given;
    const auto for_slices = [&](Kind kind, const auto& body) {
      const std::int32_t* numbers = slices_[kind].numbers.data();
      const std::int32_t* const end = numbers + slices_[kind].numbers.size();
      for (const T* values = slices_[kind].values.data(); numbers != end;) body(numbers, values);
    };
    for_slices(adjacent, [&](auto& numbers, auto& values) {
      multiply_slice<adjacent, lanes>(operands, numbers, values);
    });
    for_slices(same, [&](auto& numbers, auto& values) {
      const int count = *numbers++;
      if (count == 2) return multiply_slice<same, 2>(operands, numbers, values);
      if (count == 3) return multiply_slice<same, 3>(operands, numbers, values);
      multiply_slice<same, lanes>(operands, numbers, values);
    });
    for_slices(pairs, [&](auto& numbers, auto& values) {
      multiply_slice<pairs, lanes>(operands, numbers, values);
    });
    for_slices(scattered, [&](auto& numbers, auto& values) {
      multiply_slice<scattered, lanes>(operands, numbers, values);
    });
    multiply_singly(operands);
  });
}

template <class T>
std::int64_t RowList<T>::bytes() const {
  std::size_t total = 0;
  for (const auto& [numbers, values] : slices_)
    total += numbers.capacity() * sizeof(std::int32_t) + values.capacity() * sizeof(T);
  return static_cast<std::int64_t>(total);
}

template class RowList<float>;
template class RowList<double>;

}  // namespace sptc::detail::stencil
