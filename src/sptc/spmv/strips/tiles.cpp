#include <sptc/spmv/strips/tiles.hpp>

namespace sptc::detail::strips {
namespace {

/// Sorts by window, then by class, then by falling length, then by row.
class Key {
 public:
  // Classes; those from 1 to 3 are the medium strips, tallest first.
  static constexpr int long_rows = 0;
  static constexpr int short_rows = max_height + 1;
  /// For rows that are not the first of their strip.
  static constexpr std::uint64_t unused = ~std::uint64_t{0};

  KOKKOS_FUNCTION explicit Key(std::uint64_t bits) : bits_(bits) {}
  KOKKOS_FUNCTION Key(std::int64_t row, int window, int strip_class, int slots)
      : bits_(static_cast<std::uint64_t>(row / window) << 27 |
              static_cast<std::uint64_t>(strip_class << 24 | (255 - slots) << 16 | row % window)) {}

  KOKKOS_FUNCTION std::uint64_t bits() const { return bits_; }
  /// The least key of the same window and class.
  KOKKOS_FUNCTION std::uint64_t group() const { return bits_ >> 24 << 24; }
  KOKKOS_FUNCTION int strip_class() const { return static_cast<int>(bits_ >> 24 & 7U); }
  KOKKOS_FUNCTION int slots() const { return 255 - static_cast<int>(bits_ >> 16 & 255U); }
  KOKKOS_FUNCTION std::int32_t row(int window) const {
    return static_cast<std::int32_t>((bits_ >> 27) * window + (bits_ & 0xFFFFU));
  }
  KOKKOS_FUNCTION int strips_per_tile() const {
    return strip_class() == long_rows ? 1 : strip_class() == short_rows ? warp_size : warp_size / 4;
  }

 private:
  std::uint64_t bits_;
};

/// Whether a row and the one before it are so alike that one list of columns takes fewer bytes than
/// two, in fp64, which is the hardest case: 2 * 8 + 2 bytes a column against 8 + 2 an entry.
KOKKOS_FUNCTION bool resembles_previous(const Pattern& a, std::int64_t row, const Limits& limits) {
  if (row % limits.window == 0) return false;
  const std::int64_t above = a.length(row - 1);
  const std::int64_t here = a.length(row);
  if (smaller(above, here) <= limits.unshared || larger(above, here) > limits.medium_strip) {
    return false;
  }
  const int columns = Merge(a, row - 1, 2).count();
  return std::int64_t{18} * columns <= 10 * (above + here) && columns <= limits.medium_strip;
}

/// The height of the strip that begins at each row, or 0.
template <class Exec>
Buffer<std::uint8_t, Exec> find_strips(const Exec& exec, const Pattern& a, const Limits& limits) {
  const auto joins = uninitialized<bool>(exec, "sptc::strips::joins", a.rows);
  auto heights = uninitialized<std::uint8_t>(exec, "sptc::strips::heights", a.rows);
  for_each(
      exec, "sptc::strips::compare_rows", a.rows, KOKKOS_LAMBDA(std::int64_t row) {
        joins(row) = resembles_previous(a, row, limits);
        heights(row) = 0;
      });
  // The first row of each run of similar rows cuts it into threes; four rows make two pairs.
  for_each(
      exec, "sptc::strips::cut_runs", a.rows, KOKKOS_LAMBDA(std::int64_t first) {
        if (joins(first)) return;
        std::int64_t end = first + 1;
        while (end < a.rows && joins(end)) ++end;
        for (std::int64_t row = first; row < end;) {
          int height = end - row == 4 ? 2 : static_cast<int>(smaller<std::int64_t>(end - row, 3));
          if (height == 3 && a.offsets[row + 3] - a.offsets[row] > limits.medium_strip &&
              Merge(a, row, 3).count() > limits.medium_strip) {
            height = 2;
          }
          heights(row) = static_cast<std::uint8_t>(height);
          row += height;
        }
      });
  return heights;
}

template <class Exec>
Buffer<std::uint64_t, Exec> sorted_keys(const Exec& exec, const Pattern& a, const Limits& limits) {
  const auto heights = find_strips(exec, a, limits);
  auto keys = uninitialized<std::uint64_t>(exec, "sptc::strips::keys", a.rows);
  for_each(
      exec, "sptc::strips::classify", a.rows, KOKKOS_LAMBDA(std::int64_t row) {
        const int height = heights(row);
        const std::int64_t length = height > 1 ? Merge(a, row, height).count() : a.length(row);
        if (height == 0) {
          keys(row) = Key::unused;
        } else if (length > limits.medium_strip) {
          keys(row) = Key(row, limits.window, Key::long_rows, 0).bits();
        } else if (height == 1 && length <= limits.short_row) {
          keys(row) = Key(row, limits.window, Key::short_rows, static_cast<int>(length)).bits();
        } else {
          const int slots = divide_up(static_cast<int>(length), 4);
          keys(row) = Key(row, limits.window, Key::short_rows - height, slots).bits();
        }
      });
  sort_keys(exec, keys);
  return keys;
}

}  // namespace

template <class Exec>
Tiling<Exec> make_tiling(const Exec& exec, const Pattern& a, const Limits& limits) {
  const auto keys = sorted_keys(exec, a, limits);
  const Starts<Exec> starts(
      exec, "sptc::strips::count_tiles", a.rows, KOKKOS_LAMBDA(std::int64_t i)->std::int64_t {
        const Key key(keys(i));
        if (key.bits() == Key::unused) return 0;
        if (key.strip_class() == Key::long_rows) {
          return divide_up<std::int64_t>(a.length(key.row(limits.window)), limits.piece);
        }
        const std::int64_t earliest = larger<std::int64_t>(i - limits.window, 0);
        const std::int64_t group_start =
            earliest + first_not_below(keys.data() + earliest, i - earliest, key.group());
        return (i - group_start) % key.strips_per_tile() == 0 ? 1 : 0;
      });

  Tiling<Exec> tiling{a, limits,
                      uninitialized<std::int32_t>(exec, "sptc::strips::first_rows", a.rows),
                      uninitialized<Tile>(exec, "sptc::strips::tiles", starts.total)};
  for_each(
      exec, "sptc::strips::make_tiles", a.rows, KOKKOS_LAMBDA(std::int64_t i) {
        const Key key(keys(i));
        if (key.bits() == Key::unused) return;
        const std::int32_t row = key.row(limits.window);
        tiling.first_rows(i) = row;
        const auto count = static_cast<std::int32_t>(starts.at(i + 1) - starts.at(i));
        for (std::int32_t piece = 0; piece < count; ++piece) {
          Tile tile{static_cast<std::int32_t>(i),           piece,           1, 1,
                    static_cast<std::uint8_t>(key.slots()), Kind::short_rows};
          while (tile.strips < key.strips_per_tile() && i + tile.strips < a.rows &&
                 Key(keys(i + tile.strips)).group() == key.group()) {
            ++tile.strips;
          }
          if (key.strip_class() == Key::long_rows) {
            const std::int64_t rest = a.length(row) - std::int64_t{piece} * limits.piece;
            const auto entries = static_cast<int>(smaller<std::int64_t>(rest, limits.piece));
            tile.slots = static_cast<std::uint8_t>(divide_up(entries, int{warp_size}));
            tile.kind = count == 1 ? Kind::long_row : Kind::long_piece;
          } else if (key.strip_class() != Key::short_rows) {
            tile.height = static_cast<std::uint8_t>(Key::short_rows - key.strip_class());
            tile.kind = Kind::medium_strips;
          }
          tiling.tiles(starts.at(i) + piece) = tile;
        }
      });
  return tiling;
}

#define SPTC_INSTANTIATE(Exec) \
  template Tiling<Exec> make_tiling(const Exec&, const Pattern&, const Limits&);
SPTC_FOR_EACH_SPACE(SPTC_INSTANTIATE)

}  // namespace sptc::detail::strips
