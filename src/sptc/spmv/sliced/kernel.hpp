// The product with one slice, and the sum of a long node's pieces.
#pragma once

#include <sptc/core/half.hpp>
#include <sptc/spmv/sliced/warps.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// For the whole warp: the sum of a long node's pieces, in a fixed order.
template <class Warp, class Scalar, class Load>
SPTC_WARP Scalar sum_of_pieces(std::uint32_t pieces, const Load& load) {
  Array<Scalar, Warp::held> sums{};
  for (int l = 0; l < Warp::held; ++l) {
    for (std::int64_t p = Warp::lane(l); p < pieces; p += sliced::lanes) sums[l] += load(p);
  }
  Warp::add_up(sums, 5);
  return sums[0];
}

/// The loads of `Batch` steps are in flight together. It takes up to `Width` vectors.
template <class Warp, class Scalar, class Stored, int Block, sliced::Columns Kind, int Batch,
          int Width = 1>
struct SliceProduct {
  sliced::Arrays a;
  const Scalar* x;
  Results<Scalar> results;
  Vectors vectors{};

  SPTC_WARP void operator()(std::uint32_t number, const Scalar* hot = nullptr,
                            int first_vector = 0) const {
    Cursors lanes;
    // First, so that the two loads are in flight together.
    for (int l = 0; l < held; ++l)
      lanes.lengths[l] = a.tags[std::int64_t{number} * sliced::lanes + Warp::lane(l)];
    const sliced::Slice slice = warp::load(a.slices + number);
    for (int l = 0; l < held; ++l) {
      lanes.columns[l] = slice.base;
      if constexpr (tabled) {
        const int lane = Warp::lane(l);
        const Span span = a.spans[lanes.lengths[l]];
        lanes.lengths[l] = slice.share(lane, span.length);
        lanes.columns[l] = slice.node + (lane >> slice.lane_bits);
        lanes.offsets[l] = span.first + (lane & ((1 << slice.lane_bits) - 1));
      }
    }
    const Stored* values =
        warp::advance(static_cast<const Stored*>(a.values) + slice.first * area, 0);
    const std::uint16_t* lows = tabled ? nullptr : warp::advance(a.lows + slice.first, 0);
    const std::uint16_t* highs =
        tabled || !slice.wide ? nullptr : warp::advance(a.highs + slice.first, 0);
    const std::uint32_t steps = Warp::most(lanes.lengths);
    // Steps with few lanes keep too few bytes in flight; for others L2 is too busy to prefetch.
    if (Block == 1 && highs == nullptr && steps > Batch && slice.count < 20 * steps) {
      Warp::prefetch(values, slice.count * area * sizeof(Stored));
      if constexpr (!tabled) Warp::prefetch(lows, slice.count * 2);
    }
    if (Width == 1 && (results.beta != 0 || results.updates)) {
      const int nodes = smaller<int>(sliced::lanes >> slice.lane_bits, a.nodes - slice.node);
      results.for_each_array([&](const Scalar* array) {
        Warp::prefetch(array + slice.node * Block, nodes * Block * sizeof(Scalar));
      });
    }

    Sums sums{};
    Streams streams{values, lows, highs, hot, steps, static_cast<int>(slice.lane_bits), {x}};
    if constexpr (Width > 1) {
      // Beyond the last vector, that one will do, since the sums are dropped.
      SPTC_UNROLL
      for (int v = 0; v < Width; ++v)
        streams.x[v] =
            x + smaller<std::int64_t>(first_vector + v, vectors.count - 1) * vectors.x.column;
    }
    if (highs != nullptr) {
      if constexpr (!tabled) add_steps<true>(lanes, streams, sums);
    } else {
      add_steps<false>(lanes, streams, sums);
    }
    SPTC_UNROLL
    for (int v = 0; v < Width; ++v) {
      if (v == 0 || first_vector + v < vectors.count)
        store(number, slice, sums[v], first_vector + v);
    }
  }

 private:
  static constexpr bool tabled = Kind == sliced::Columns::tabled;
  static constexpr int held = Warp::held;
  static constexpr int area = Block * Block;
  template <class T>
  using Lanes = Array<T, held>;

  using NodeSums = Array<Lanes<Scalar>, Block>;
  using Sums = Array<NodeSums, Width>;

  struct Cursors {
    Lanes<std::uint32_t> lengths{};
    Lanes<std::uint32_t> columns{};  ///< the latest or, with a table, the row's number
    Lanes<std::uint32_t> offsets{};  ///< the first in the table
    std::uint32_t done = 0;          ///< the blocks of all lanes so far
  };

  struct Streams {
    const Stored* values;
    const std::uint16_t* lows;
    const std::uint16_t* highs;
    const Scalar* hot;
    std::uint32_t steps;
    int lane_bits;
    Array<const Scalar*, Width> x;
  };

  /// What a lane loads for one step.
  struct Loaded {
    std::uint32_t low;
    std::uint32_t high;
    Array<Stored, area> values;
  };

  /// The last batch is a short one if that is enough.
  template <bool Wide>
  SPTC_WARP void add_steps(Cursors& lanes, const Streams& from, Sums& sums) const {
    constexpr int half = Batch / 2;
    std::uint32_t first = 0;
    SPTC_NO_UNROLL
    for (; first + half < from.steps; first += Batch)
      add_batch<Wide, Batch>(first, lanes, from, sums);
    if constexpr (half > 1) {
      if (first + half / 2 < from.steps) return add_batch<Wide, half>(first, lanes, from, sums);
    }
    if constexpr (half > 0) {
      if (first < from.steps) add_batch<Wide, larger(half / 2, 1)>(first, lanes, from, sums);
    }
  }

  template <bool Wide, int Count>
  SPTC_WARP void add_batch(std::uint32_t first, Cursors& lanes, const Streams& from,
                           Sums& sums) const {
    Lanes<Array<Loaded, Count>> loaded{};
    SPTC_UNROLL
    for (int s = 0; s < Count; ++s) {
      const auto step = Warp::deal(lanes.lengths, first + s);
      for (int l = 0; l < held; ++l) {
        const bool active = lanes.lengths[l] > first + s;
        const std::uint32_t place = lanes.done + step.rank[l];
        Loaded& to = loaded[l][s];
        if constexpr (tabled) {
          const std::int32_t* offset =
              warp::advance(a.table, lanes.offsets[l] + ((first + s) << from.lane_bits));
          if (active) to.low = warp::load(offset);
        } else {
          to.low = Warp::read_once(active, from.lows, place);
          if constexpr (Wide) to.high = Warp::read_once(active, from.highs, place);
        }
        SPTC_UNROLL
        for (int e = 0; e < area; ++e)
          to.values[e] = Warp::read_once(active, from.values,
                                         lanes.done * area + e * step.count + step.rank[l]);
      }
      lanes.done += step.count;
    }
    for (int l = 0; l < held; ++l)
      add_lane(loaded[l], static_cast<int>(lanes.lengths[l] - first), lanes.columns[l], sums, l,
               from);
  }

  /// The steps that a lane lacks add zero times zero.
  template <int Count>
  SPTC_WARP void add_lane(const Array<Loaded, Count>& loaded, int left, std::uint32_t& latest,
                          Sums& sums, int l, const Streams& from) const {
    Array<Array<Scalar, Width * Block>, Count> inputs{};
    SPTC_UNROLL
    for (int s = 0; s < Count; ++s) {
      const std::uint32_t column = latest + loaded[s].low + (loaded[s].high << 16);
      if constexpr (!tabled) latest = column;
      if constexpr (Kind == sliced::Columns::hot) {
        // One load for either memory: of two into one register, the second would wait for the
        // first.
        const Scalar* input =
            warp::advance(column < sliced::hot_bit ? x : from.hot, column & ~sliced::hot_bit);
        if (s < left) inputs[s][0] = *input;
      } else {
        SPTC_UNROLL
        for (int v = 0; v < Width; ++v) {
          const Scalar* run = warp::advance(from.x[v], column);
          SPTC_UNROLL
          for (int j = 0; j < Block; ++j) {
            if (s < left) inputs[s][v * Block + j] = warp::load(run + j);
          }
        }
      }
    }
    SPTC_UNROLL
    for (int s = 0; s < Count; ++s) {
      SPTC_UNROLL
      for (int i = 0; i < Width * area; ++i) {
        const int v = i / area;
        const int e = i % area;
        sums[v][e / Block][l] += widen(loaded[s].values[e]) * inputs[s][v * Block + e % Block];
      }
    }
  }

  /// Each value is scaled back by itself, since their sum might overflow.
  SPTC_WARP Scalar widen(Stored value) const {
    if constexpr (sizeof(Stored) == sizeof(Scalar)) {
      return value;
    } else {
      return static_cast<Scalar>(static_cast<float>(value)) * static_cast<Scalar>(a.unit);
    }
  }

  SPTC_WARP void store(std::uint32_t number, const sliced::Slice& slice, NodeSums& sums,
                       std::int64_t vector) const {
    SPTC_UNROLL
    for (int i = 0; i < Block; ++i) Warp::add_up(sums[i], slice.lane_bits);
    for (int l = 0; l < held; ++l) {
      const int lane = Warp::lane(l);
      const int place = lane >> slice.lane_bits;
      if (place << slice.lane_bits != lane || place >= a.nodes - slice.node) continue;
      const int row = (slice.node + place) * Block;
      if (Width == 1 && results.updates && !slice.piece) {
        update(row, sums, l);
        continue;
      }
      SPTC_UNROLL
      for (int i = 0; i < Block; ++i) {
        if (slice.piece) {
          static_cast<Scalar*>(a.partial_sums)[(vector * a.slice_count + number) * Block + i] =
              sums[i][l];
        } else {
          results.store_plain(vector * vectors.y.column + (row + i), sums[i][l]);
        }
      }
    }
  }

  SPTC_WARP void update(int row, const NodeSums& sums, int l) const {
    Array<typename Results<Scalar>::Terms, Block> terms{};
    SPTC_UNROLL
    for (int i = 0; i < Block; ++i) terms[i] = results.terms(row + i);
    SPTC_UNROLL
    for (int i = 0; i < Block; ++i) results.put(row + i, results.complete(terms[i], sums[i][l]));
  }
};

template <class Warp, class Scalar>
struct PieceSums {
  sliced::Arrays a;
  Results<Scalar> results;
  std::int64_t y_stride = 0;

  /// The items are the long nodes, vector after vector.
  SPTC_WARP void operator()(std::uint32_t item) const {
    const std::int64_t vector = item / a.long_count;
    const auto [first, pieces] = a.long_nodes[item % a.long_count];
    const Scalar* partial =
        static_cast<const Scalar*>(a.partial_sums) + (vector * a.slice_count + first) * a.block;
    for (int i = 0; i < a.block; ++i) {
      const Scalar sum = sum_of_pieces<Warp, Scalar>(
          pieces, [&](std::int64_t p) { return partial[p * a.block + i]; });
      if (Warp::lane(0) == 0)
        results.store(vector * y_stride + (a.slices[first].node * a.block + i), sum);
    }
  }
};

/// Calls `body` with values of the vectors' type and of the stored one.
template <class Body>
void with_types(const sliced::Arrays& a, const Body& body) {
  if (a.scalar_bytes == 4)
    return a.value_bytes == 4 ? body(float{}, float{}) : body(float{}, Half{});
  if (a.value_bytes == 8) return body(double{}, double{});
  return a.value_bytes == 4 ? body(double{}, float{}) : body(double{}, Half{});
}

/// Calls `body` with the size of a block and the kind of columns, as constants.
template <int Block = 1, class Body>
void with_shape(const sliced::Arrays& a, const Body& body) {
  if constexpr (Block == 1) {
    if (a.spans != nullptr)
      return body(std::integral_constant<int, 1>(),
                  std::integral_constant<sliced::Columns, sliced::Columns::tabled>());
  }
  if (a.block == Block)
    return body(std::integral_constant<int, Block>(),
                std::integral_constant<sliced::Columns, sliced::Columns::stored>());
  if constexpr (Block < sliced::largest_block) with_shape<Block + 1>(a, body);
}

}  // namespace sptc::detail::SPTC_BACKEND
