// Condenses windows by merging their rows, one column a step; a lane follows one to four rows.
//
// Nothing is sorted. If a row's columns are out of order or repeat, a column gets several slots,
// and the product is still right.
#include <sptc/core/search.hpp>
#include <sptc/mma/warp_each.hpp>
#include <sptc/spmm/launch.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <int Held, bool Writes>
struct RowMerge {
  spmm::Merge m;

  SPTC_WARP void operator()(std::int64_t part) const {
    const std::int64_t window = window_of(part);
    const std::int64_t first_part = m.part_starts[window];
    const Cursors rows = rows_of(window);
    Cursors at = rows;
    if (part > first_part) at.first = split(rows, part - first_part);
    if (part + 1 < m.part_starts[window + 1]) at.end = split(rows, part + 1 - first_part);
    if constexpr (Writes) {
      merge(at,
            m.first_groups[window] * m.group + m.slots_before[part] - m.slots_before[first_part]);
    } else {
      const std::int64_t count = merge(at, 0);
      if (warp::lane() == 0) m.counts[part] = static_cast<std::int32_t>(count);
    }
  }

 private:
  using Entries = Array<std::int64_t, Held>;
  struct Cursors {
    Entries first;
    Entries end;
  };

  /// A window's first part is at most as far beyond its own number as there are extra parts.
  SPTC_WARP std::int64_t window_of(std::int64_t part) const {
    const std::int64_t low = larger<std::int64_t>(part - (m.parts - m.windows.count), 0);
    return low + item_at(m.part_starts + low, smaller(part + 1, m.windows.count) - low, part);
  }

  SPTC_WARP Cursors rows_of(std::int64_t window) const {
    Cursors rows{};
    SPTC_UNROLL
    for (int h = 0; h < Held; ++h) {
      const int r = warp::lane() + h * mma::warp_size;
      const std::int64_t place = m.windows.first_row(window) + r;
      if (r >= m.windows.height || place >= m.pattern.rows) continue;
      const std::int64_t row = m.windows.row_at(place);
      rows.first[h] = m.pattern.offsets[row];
      rows.end[h] = m.pattern.offsets[row + 1];
    }
    return rows;
  }

  /// Where a part begins in each row. A binary search is monotone in its key even in unsorted rows,
  /// so that parts never overlap.
  SPTC_WARP Entries split(const Cursors& rows, std::int64_t part) const {
    Entries found = rows.first;
    for (std::int64_t low = 0, high = m.pattern.columns; low < high;) {
      const std::int64_t column = (low + high + 1) / 2;
      Entries places{};
      std::int64_t before = 0;
      SPTC_UNROLL
      for (int h = 0; h < Held; ++h) {
        const std::int64_t first = rows.first[h];
        const std::int64_t count =
            first_not_below(Tail{m.pattern.indices, first}, rows.end[h] - first, column);
        places[h] = first + count;
        before += count;
      }
      for (int b = 1; b < mma::warp_size; b *= 2) before += warp::shuffle(before, warp::lane() ^ b);
      if (before > part * spmm::Merge::part_entries) {
        high = column - 1;
      } else {
        low = column;
        found = places;
      }
    }
    return found;
  }

  /// Complemented, so that the least column is the largest key; 0 at the row's end.
  SPTC_WARP std::uint32_t key_at(std::int64_t entry, std::int64_t end) const {
    return entry < end ? ~static_cast<std::uint32_t>(m.pattern.indices[entry]) : 0;
  }

  /// Returns the slot after the last.
  SPTC_WARP std::int64_t merge(Cursors at, std::int64_t slot) const {
    Array<std::uint32_t, Held> keys{};
    Array<std::uint32_t, Held> next{};
    SPTC_UNROLL
    for (int h = 0; h < Held; ++h) {
      keys[h] = key_at(at.first[h], at.end[h]);
      next[h] = key_at(at.first[h] + 1, at.end[h]);
    }
    for (;; ++slot) {
      std::uint32_t key = keys[0];
      SPTC_UNROLL
      for (int h = 1; h < Held; ++h) key = larger(key, keys[h]);
      key = warp::warp_max(key);
      if (key == 0) return slot;
      if constexpr (Writes) {
        using Word = std::conditional_t<Held == 1, std::uint16_t, std::uint32_t>;
        Array<Word, Held> rows{};
        SPTC_UNROLL
        for (int h = 0; h < Held; ++h) rows[h] = static_cast<Word>(warp::ballot(keys[h] == key));
        if (warp::lane() == 0) {
          m.columns[spmm::listed(slot, m.packed)] = static_cast<std::int32_t>(~key);
          if (m.masks != nullptr) set_mask(slot, rows);
        }
      }
      SPTC_UNROLL
      for (int h = 0; h < Held; ++h) {
        if (keys[h] != key) continue;
        if constexpr (Writes) set_cell(at.first[h], slot, warp::lane() + h * mma::warp_size);
        keys[h] = next[h];
        next[h] = key_at(++at.first[h] + 1, at.end[h]);
      }
    }
  }

  template <class Mask>
  SPTC_WARP void set_mask(std::int64_t slot, const Mask& rows) const {
    if constexpr (Held == 1) {
      static_cast<std::uint16_t*>(m.masks)[slot] = rows[0];
    } else {
      warp::write(static_cast<Mask*>(m.masks) + slot, rows);
    }
  }

  SPTC_WARP void set_cell(std::int64_t entry, std::int64_t slot, int row) const {
    const std::int64_t cell = m.first_cell + slot * m.windows.height + row;
    if (m.wide_cells) {
      static_cast<std::int64_t*>(m.cells)[entry] = cell;
    } else {
      static_cast<std::int32_t*>(m.cells)[entry] = static_cast<std::int32_t>(cell);
    }
  }
};

template <int Held>
void launch_merge(void* stream, const spmm::Merge& merge) {
  constexpr int warps = Held == 1 ? 48 : 24;
  const auto parts = static_cast<std::uint32_t>(merge.parts);
  if (merge.columns != nullptr)
    return launch_each<warps>(stream, parts, RowMerge<Held, true>{merge});
  launch_each<warps>(stream, parts, RowMerge<Held, false>{merge});
}

void merge_rows(void* stream, const spmm::Merge& merge) {
  const int held = divide_up(merge.windows.height, mma::warp_size);
  (held == 1 ? launch_merge<1> : held == 2 ? launch_merge<2> : launch_merge<4>)(stream, merge);
}

}  // namespace sptc::detail::SPTC_BACKEND
