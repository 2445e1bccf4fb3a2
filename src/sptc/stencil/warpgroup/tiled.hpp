// The tiled kernel of `swapped` on Hopper. A multiprocessor holds one block, whose warpgroups share
// the tables and nothing else. Each goes through tiles by itself, so while one multiplies, the
// others swap their inputs or store their results.
#pragma once

#include <sptc/stencil/warpgroup/fetch.hpp>
#include <sptc/stencil/warpgroup/store.hpp>
#include <sptc/stencil/warpgroup/swap.hpp>
#include <sptc/stencil/warpgroup/tiles.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// What the warps of a group tell each other.
struct GroupNotes {
  mma::Mailbox fetched;
  Array<std::uint32_t, mma::warpgroup_warps> largest;
  Array<std::uint8_t, stencil::warpgroup::most_rows> skew;
};
static_assert(sizeof(GroupNotes) <= stencil::warpgroup::note_bytes);

template <class T, bool Volume>
struct TiledKernel {
  static constexpr int threads = stencil::warpgroup::most_groups(sizeof(T)) * mma::warpgroup_size;
  static constexpr int blocks = 1;
  static constexpr int shared_limit = mma::hopper_shared_bytes;
  static constexpr int height = stencil::warpgroup::tile_height(Volume);
  static constexpr int depth = stencil::warpgroup::tile_depth(Volume);

  stencil::Sweep sweep;
  stencil::warpgroup::Layout layout;
  const stencil::band::Piece* memory;
  int excess;
  std::uint32_t tiles_x;
  std::uint32_t tiles_y;
  std::uint32_t tiles;
  BoxFetch<T, stencil::warpgroup::row_inputs> boxes{sweep, Volume ? layout.rows : 1,
                                                    Volume ? 1 : layout.rows};
  int skew = stencil::warpgroup::common_skew(sweep);
  bool plain = sweep.addends == 0 && !sweep.has_factors();
  std::uint32_t launched = 0;  ///< blocks

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    using stencil::warpgroup::note_bytes;
    const int warp_in_block = warp::shuffle(warp::thread() / mma::warp_size, 0);
    const int number = warp_in_block / mma::warpgroup_warps;
    const bool idle = number >= layout.groups;
    auto* tables_fetched = static_cast<mma::Mailbox*>(shared);
    char* table = static_cast<char*>(shared) + note_bytes;
    char* swapped = table + layout.table_bytes() + (idle ? 0 : number) * layout.group_bytes;
    const Group group{warp_in_block % mma::warpgroup_warps,
                      table,
                      swapped,
                      swapped + layout.rows * unit,
                      *reinterpret_cast<GroupNotes*>(swapped + layout.group_bytes - note_bytes),
                      warp::load(&memory->words[0] + warp::lane())};
    if (!idle && warp::thread() % mma::warpgroup_size == 0)
      warp::prepare(&group.notes.fetched, mma::warpgroup_warps);
    if (warp::thread() == 0) {
      warp::prepare(tables_fetched, 1);
      warp::copy_bulk(table, memory + stencil::warpgroup::metadata_pieces, layout.table_bytes(),
                      tables_fetched);
      warp::arrive(tables_fetched, layout.table_bytes());
    }
    warp::sync_block();
    std::uint32_t tile = block + number * launched;
    if (idle || tile >= tiles) return;
    stencil::Point corner = corner_of(tile);
    fetch(group, corner, 0);
    warp::await(tables_fetched, 0);

    SPTC_NO_UNROLL
    for (int round = 0; tile < tiles;) {
      tile += layout.groups * launched;
      const stencil::Point first{corner[0], corner[1], corner[2] + group.warp};
      const int stages = Volume ? layout.stages() : 1;
      Sums sums{};
      int input_excess = scaled ? Exponents<float>::least_excess : 0;
      SPTC_NO_UNROLL
      for (int stage = 0; stage < stages; ++stage, round ^= 1) {
        const bool last = stage + 1 == stages;
        warp::await(&group.notes.fetched, round);
        if (last && !plain) Results<stencil::warpgroup::tile_rows>(sweep, first).prefetch();
        swap_rows(group, sums, input_excess);
        add_products(group, stage, sums, [&] {
          if (last) corner = corner_of(tile);
          if (!last || tile < tiles) fetch(group, corner, last ? 0 : stage + 1);
        });
      }
      scale_back(sums, input_excess);
      store(first, sums);
    }
  }

 private:
  static constexpr bool scaled = sizeof(T) > 2;
  static constexpr int unit = stencil::warpgroup::unit_bytes;

  static constexpr int row_bytes = stencil::warpgroup::fetched_row_bytes(sizeof(T));

  static constexpr int row_axis = Volume ? 1 : 2;
  static constexpr int row_step = Volume ? 1 : mma::warpgroup_warps;
  using Sums = mma::WarpgroupSums<stencil::warpgroup::tile_rows>;
  template <int Rows>
  using Results = ResultRows<T, 2, Rows, row_axis, row_step>;

  struct Group {
    int warp;
    const char* table;
    char* swapped;
    char* fetched;  ///< once read, it takes the low parts
    GroupNotes& notes;
    std::uint32_t metadata;
  };

  SPTC_WARP stencil::Point corner_of(std::uint32_t tile) const {
    const std::uint32_t line = tile / tiles_x;
    const std::uint32_t slab = Volume ? line / tiles_y : line;
    return {static_cast<int>((tile - line * tiles_x) * stencil::warpgroup::tile_width),
            static_cast<int>((line - slab * tiles_y) * height), static_cast<int>(slab * depth)};
  }

  SPTC_WARP void fetch(const Group& group, const stencil::Point& corner, int stage) const {
    stencil::Point first{corner[0] - stencil::band::window_lead, corner[1] - layout.halo,
                         corner[2] - layout.lead + stage};
    mma::Mailbox* mailbox = &group.notes.fetched;
    std::uint32_t bytes = 0;
    if (boxes.serves(first)) {
      if (group.warp == mma::warpgroup_warps - 1 && warp::lane() == 0)
        bytes = boxes.start(group.fetched, first, mailbox);
    } else {
      const int row = warp::lane() * mma::warpgroup_warps + group.warp;
      first[row_axis] += row;
      if (row < layout.rows) {
        const RowFetch<T, stencil::warpgroup::row_inputs> mine(sweep, first);
        group.notes.skew[row] = static_cast<std::uint8_t>(mine.skew());
        bytes = mine.start(group.fetched + row * row_bytes, mailbox);
      }
      bytes = warp::warp_sum(bytes);
      warp::sync_warp();
    }
    if (warp::lane() == 0) warp::arrive(mailbox, static_cast<int>(bytes));
  }

  /// The scale of floats follows the largest input of the tile so far, and so do the sums.
  SPTC_WARP void swap_rows(const Group& group, Sums& sums, int& input_excess) const {
    // A warp takes eight rows, in an order that gives each eight lanes different banks.
    constexpr int each = 8;
    const int window = (warp::lane() / 2 + warp::lane() / each) % 4 * 2;
    constexpr int at_once = each * mma::warpgroup_warps;
    constexpr int turns = divide_up((Volume ? height : depth) + 2 * Stencil::max_radius, at_once);
    Array<Windows<T, 2>, turns> pairs{};
    // Spare lanes repeat the last row.
    const auto for_rows = [&](const auto& body) {
      SPTC_UNROLL
      for (int turn = 0; turn < turns; ++turn) {
        const int first = turn * at_once + group.warp * each;
        if (first < layout.rows) body(pairs[turn], first + warp::lane() % each);
      }
    };
    std::uint32_t key = 0;
    for_rows([&](Windows<T, 2>& pair, int wanted) {
      const int row = smaller(wanted, layout.rows - 1);
      const char* from = group.fetched + row * row_bytes;
      pair.read(from, window, skew != 0, skew >= 0 ? skew : group.notes.skew[row]);
      if constexpr (scaled) key = larger(key, pair.largest_key());
    });
    if constexpr (scaled) {
      key = warp::warp_max(key);
      if (warp::lane() == 0) group.notes.largest[group.warp] = key;
    }
    warp::sync_warpgroup();
    if constexpr (scaled) {
      for (const std::uint32_t other : group.notes.largest.items) key = larger(key, other);
      const int wanted = Exponents<float>::excess(key);
      if (Volume && wanted > input_excess)
        scale(sums, Exponents<float>::power(larger(input_excess - wanted, -127)));
      input_excess = larger(input_excess, wanted);
    }
    for_rows([&](const Windows<T, 2>& pair, int row) {
      if (row >= layout.rows) return;
      if constexpr (scaled) {
        pair.write(group.swapped + row * unit, group.fetched + row * unit, window,
                   Exponents<float>::power(-input_excess), layout.split);
      } else {
        pair.write(group.swapped + row * unit, window);
      }
    });
    warp::publish();
    warp::sync_warpgroup();
  }

  /// Calls `release` as soon as the fetched rows may be overwritten.
  template <class Release>
  SPTC_WARP void add_products(const Group& group, int stage, Sums& sums,
                              const Release& release) const {
    const int begin = layout.start[2 * stage];
    const int end = layout.start[2 * stage + 2];
    const auto add = [&](Sums& to, const char* table, const char* rows, int first, int last) {
      const warp::SharedFactor slices(table, unit / 2);
      const warp::SharedFactor windows(rows, row_step * unit);
      const int shifted = layout.start[2 * stage + 1];
      warp::begin_products(to);
      multiply<0>(to, slices, windows, group.metadata, first, smaller(last, shifted));
      multiply<1>(to, slices, windows, group.metadata, larger(first, shifted), last);
      warp::end_products(to);
    };
    if constexpr (scaled) {
      // The tensor cores cut their sums off, which would bias a long one. So the small parts come
      // first, and every few large products are added to the rest with rounding.
      const int batch = layout.split ? 6 : end;
      Sums few{};
      if (layout.split) {
        add(few, group.table, group.fetched, begin, end);
        warp::sync_warpgroup();
      }
      release();
      if (layout.split) add(few, group.table + layout.slices * unit, group.swapped, begin, end);
      SPTC_NO_UNROLL
      for (int first = begin; first < end; first += batch) {
        add(few, group.table, group.swapped, first, smaller(first + batch, end));
        SPTC_UNROLL
        for (int e = 0; e < 4 * stencil::warpgroup::tile_rows; ++e) sums[e] += few[e];
        few = {};
      }
    } else {
      release();
      add(sums, group.table, group.swapped, begin, end);
    }
  }

  template <int Shifted>
  SPTC_WARP void multiply(Sums& sums, warp::SharedFactor slices, warp::SharedFactor windows,
                          std::uint32_t metadata, int begin, int end) const {
    SPTC_NO_UNROLL
    for (int i = begin; i < end; ++i) {
      const stencil::warpgroup::Instruction each = layout.instruction[i];
      warp::multiply<Shifted>(sums, slices.moved(each.slice * unit), windows.moved(each.row * unit),
                              metadata);
    }
  }

  SPTC_WARP void store(stencil::Point first, Sums& sums) const {
    constexpr int rows = stencil::warpgroup::tile_rows;
    if (const Results<rows> all(sweep, first); plain && all.is_whole(sweep.y))
      return all.write_whole(all.first_result(), sums);
    constexpr int batch = 4;
    SPTC_NO_UNROLL
    for (int row = 0; row < rows; row += batch, first[row_axis] += batch * row_step) {
      typename Results<batch>::Sums some;
      SPTC_UNROLL
      for (int e = 0; e < 4 * rows; ++e) (e < 4 * batch ? some[e] : sums[e - 4 * batch]) = sums[e];
      const Results<batch> results(sweep, first);
      if (!plain) results.complete(some);
      results.write(some);
    }
  }

  static SPTC_WARP void scale(Sums& sums, float factor) {
    SPTC_UNROLL
    for (float& sum : sums.items) sum *= factor;
  }

  SPTC_WARP void scale_back(Sums& sums, int input_excess) const {
    if constexpr (scaled) {
      const auto factors = stencil::warpgroup::outward_factors(input_excess + excess, sweep.alpha);
      scale(sums, factors[0]);
      scale(sums, factors[1]);
    } else {
      scale(sums, static_cast<float>(sweep.alpha * Exponents<double>::power(excess)));
    }
  }
};

}  // namespace sptc::detail::SPTC_BACKEND
