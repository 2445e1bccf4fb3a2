// Copies one slice's columns or values from the rows into the format.
#pragma once

#include <sptc/core/half.hpp>
#include <sptc/spmv/sliced/warps.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// The part of the rows that each lane takes.
template <class Warp>
struct LaneWalk {
  sliced::Slice slice;
  Array<std::uint32_t, Warp::held> lengths{};
  Array<std::int64_t, Warp::held> first_entries{};  ///< in the node's first row
  Array<std::int64_t, Warp::held> row_lengths{};

  SPTC_WARP LaneWalk(const sliced::Arrays& a, const Rows& rows, std::uint32_t number)
      : slice(a.slices[number]) {
    const std::int64_t skipped =
        slice.piece ? std::int64_t{a.pieces[number].before} * a.piece_blocks : 0;
    for (int l = 0; l < Warp::held; ++l) {
      const int lane = Warp::lane(l);
      const std::int64_t node = std::int64_t{slice.node} + (lane >> slice.lane_bits);
      const std::int64_t blocks = rows.length(node);
      if (blocks == 0) continue;
      lengths[l] = slice.share(lane, static_cast<int>(slice.piece ? slice.count : blocks));
      first_entries[l] = rows.pattern.offsets[node * a.block] +
                         (skipped + (lane & ((1 << slice.lane_bits) - 1))) * a.block;
      row_lengths[l] = blocks * a.block;
    }
  }

  /// The first of a lane's block in a step.
  SPTC_WARP std::int64_t entry(int l, std::uint32_t step, int block) const {
    return first_entries[l] + (step << slice.lane_bits) * block;
  }
};

/// Runs once without the array of high halves, to find which slices need it, and then for those.
template <class Warp>
struct ColumnWriter {
  sliced::Arrays a;
  Rows rows;

  SPTC_WARP void operator()(std::uint32_t number) const {
    if (a.highs != nullptr && !a.slices[number].wide) return;
    const LaneWalk<Warp> walk(a, rows, number);
    Array<std::uint32_t, Warp::held> columns{};
    for (int l = 0; l < Warp::held; ++l) {
      if (walk.lengths[l] > 0) columns[l] = ~rows.column(walk.first_entries[l]);
      a.tags.set(std::int64_t{number} * sliced::lanes + Warp::lane(l), walk.lengths[l]);
    }
    sliced::Slice slice = walk.slice;
    slice.base = ~Warp::most(columns);
    for (std::uint32_t& column : columns.items) column = slice.base;
    Array<std::uint32_t, Warp::held> moves{};
    std::uint16_t* halves = (a.highs != nullptr ? a.highs : a.lows) + slice.first;
    const std::uint32_t steps = Warp::most(walk.lengths);
    for (std::uint32_t s = 0; s < steps; ++s) {
      const auto step = Warp::deal(walk.lengths, s);
      for (int l = 0; l < Warp::held; ++l) {
        if (walk.lengths[l] <= s) continue;
        const std::uint32_t move = rows.column(walk.entry(l, s, a.block)) - columns[l];
        columns[l] += move;
        moves[l] |= move;
        halves[step.rank[l]] = static_cast<std::uint16_t>(a.highs != nullptr ? move >> 16 : move);
      }
      halves += step.count;
    }
    slice.wide = Warp::most(moves) > 0xFFFFU ? 1 : 0;
    if (Warp::lane(0) == 0) a.slices[number] = slice;
  }
};

template <class Warp, int Block>
struct ValueWriter {
  static constexpr int area = Block * Block;
  /// The steps whose loads are in flight together.
  static constexpr int batch = Block == 1 ? 8 : Block <= 3 ? 2 : 1;

  sliced::Arrays a;
  Rows rows;

  SPTC_WARP void operator()(std::uint32_t number) const {
    const LaneWalk<Warp> walk(a, rows, number);
    const double scale = 1 / a.unit;
    const std::uint32_t steps = Warp::most(walk.lengths);
    std::int64_t done = walk.slice.first * area;
    for (std::uint32_t first = 0; first < steps; first += batch) {
      Array<Array<Array<double, area>, batch>, Warp::held> values{};
      for (int l = 0; l < Warp::held; ++l) {
        const auto read = [&](const auto& value_at) {
          SPTC_UNROLL
          for (int i = 0; i < batch * area; ++i) {
            const std::uint32_t s = first + i / area;
            if (s < walk.lengths[l])
              values[l][i / area][i % area] = value_at(
                  walk.entry(l, s, Block) + i % area / Block * walk.row_lengths[l] + i % Block);
          }
        };
        // The usual case has no branch between its loads.
        if (rows.origin.data() == nullptr && rows.values.wide()) {
          read([&](std::int64_t e) { return static_cast<const double*>(rows.values.data())[e]; });
        } else {
          read([&](std::int64_t e) { return rows.value(e); });
        }
      }
      SPTC_UNROLL
      for (int s = 0; s < batch; ++s) {
        const auto step = Warp::deal(walk.lengths, first + s);
        for (int l = 0; l < Warp::held; ++l) {
          if (walk.lengths[l] <= first + s) continue;
          SPTC_UNROLL
          for (int e = 0; e < area; ++e)
            put(done + (e * step.count + step.rank[l]), values[l][s][e] * scale);
        }
        done += step.count * area;
      }
    }
  }

  SPTC_WARP void put(std::int64_t place, double value) const {
    if (a.value_bytes == 8) static_cast<double*>(a.values)[place] = value;
    if (a.value_bytes == 4) static_cast<float*>(a.values)[place] = static_cast<float>(value);
    if (a.value_bytes == 2) static_cast<Half*>(a.values)[place] = static_cast<float>(value);
  }
};

}  // namespace sptc::detail::SPTC_BACKEND
