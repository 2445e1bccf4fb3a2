// The product of windows with a panel, for any format of tile.
//
// A warp takes a slab of columns. Each lane gathers runs of adjacent columns from the rows of x
// that a tile lists, straight into registers, and gives one column of them to each instruction.
// The columns of the next tiles are read meanwhile.
//
// A `Tile` names its `Input` and `height`, and is made from the arrays and a segment's first tile.
// It reads a `Header`, then with that a `Fragment`, tile after tile. `multiply(sums, fragment, b)`
// adds to an accumulator for each 16 rows; at height 8, the fragment is the instruction's B.
// If it `sums_without_padding`, it also gives the `sum_of_row` for one column, entry by entry.
#pragma once

#include <sptc/spmm/access.hpp>
#include <sptc/spmm/launch.hpp>
#include <sptc/spmm/warp_mapping.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <class Input>
using DenseShape = mma::Dense<Input, 16, spmm::tile_slots(Input::packed)>;

/// Before sm_90, fp64 takes four small instructions.
template <class Input>
SPTC_WARP void multiply_dense(typename DenseShape<Input>::C& c,
                              const typename DenseShape<Input>::A& a,
                              const typename DenseShape<Input>::B& b) {
  if constexpr (std::is_same_v<Input, mma::Fp64> && !warp::has_wide_fp64) {
    using Small = mma::Dense<Input, 8, 4>;
    SPTC_UNROLL
    for (int half = 0; half < 2; ++half) {
      typename Small::C part{c[2 * half], c[2 * half + 1]};
      warp::multiply(Small{}, part, {a[half]}, {b[0]});
      warp::multiply(Small{}, part, {a[2 + half]}, {b[1]});
      c[2 * half] = part[0];
      c[2 * half + 1] = part[1];
    }
  } else {
    warp::multiply(DenseShape<Input>{}, c, a, b);
  }
}

/// How a warp covers its slab: a lane has `Runs` runs of `Run` columns. The gathers of `Batch`
/// tiles are in flight together, and a multiprocessor holds `Warps` warps.
template <int Run, int Runs, int Batch, int Warps, bool Strided = false>
struct Slab {
  static constexpr int run = Run;
  static constexpr int runs = Runs;
  static constexpr int batch = Batch;
  static constexpr int warps = Warps;
  static constexpr bool strided = Strided;
  static constexpr int width = 8 * Run * Runs;
};

template <class Tile, class Shape>
struct WindowProduct {
  /// Small blocks of one task a warp: longer stretches would push x out of L2.
  using Warps = WarpMapping<4>;
  static constexpr int threads = Warps::threads;
  static constexpr int blocks = Shape::warps / Warps::step;

  spmm::Tiles a;
  spmm::Panel panel;
  Warps mapping;

  SPTC_WARP void operator()(std::uint32_t block, void* /*shared*/) const {
    const auto [task, last, slab] = mapping.share(block);
    if (task >= last) return;
    const int first_column = slab * Shape::width;
    const int g = warp::lane() / 4;
    // In this order, the lanes of a quad end up with neighbouring runs.
    const Reader x(panel, first_column + run * (swapped ? g : g / 2 + 4 * (g % 2)), 8 * run);
    const std::uint32_t* starts = a.schedule.task_starts;
    const std::uint32_t end = starts != nullptr ? warp::load(starts + task + 1) : task + 1;
    for (std::uint32_t s = starts != nullptr ? warp::load(starts + task) : task; s < end; ++s) {
      const spmm::Segment segment = warp::load(a.schedule.segments + s);
      const Sums sums = add_tiles(x, segment);
      if (panel.scalar_bytes == 8) {
        finish<double>(segment, first_column, sums);
      } else {
        finish<float>(segment, first_column, sums);
      }
    }
  }

 private:
  using Input = typename Tile::Input;
  using Register = typename Input::Register;
  using Sum = typename Input::Sum;
  using Operand = typename DenseShape<Input>::B;
  static constexpr int packed = Input::packed;
  static constexpr int run = Shape::run;
  static constexpr int batch = Shape::batch;
  static constexpr int lane_columns = run * Shape::runs;
  /// With x as the instruction's A, which takes two of a lane's columns.
  static constexpr bool swapped = Tile::height == 8;
  static constexpr int bands = divide_up(Tile::height, 16);
  static constexpr int instructions = swapped ? divide_up(lane_columns, 2) : lane_columns;

  using Reader = Gather<Array<Register, run / packed>, Shape::runs, Shape::strided>;
  using Columns = Array<std::int32_t, 2 * packed>;
  using Gathered = Array<typename Reader::Row, 2 * packed>;
  using Sums = Array<Array<typename DenseShape<Input>::C, bands>, instructions>;

  struct Headers {
    Array<Columns, batch> columns;
    Array<typename Tile::Header, batch> own;
  };

  SPTC_WARP void read_headers(Headers& to, const Tile& tile, const Columns* columns, int first,
                              int count) const {
    SPTC_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (first + i >= count) break;
      to.columns[i] = load_run<Columns>(columns + 4 * (first + i));
      to.own[i] = tile.header(first + i);
    }
  }

  SPTC_WARP Sums add_tiles(const Reader& x, const spmm::Segment& segment) const {
    const auto count = static_cast<int>(segment.count);
    const auto first = static_cast<std::int64_t>(segment.first);
    const Columns* columns =
        reinterpret_cast<const Columns*>(a.columns) + (4 * first + warp::lane() % 4);
    Tile tile(a, first);
    Headers headers{};
    read_headers(headers, tile, columns, 0, count);
    Sums sums{};
    int done = 0;
    SPTC_NO_UNROLL
    do {
      Array<Gathered, batch> inputs{};
      Array<typename Tile::Fragment, batch> fragments{};
      SPTC_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (i > 0 && done + i >= count) break;
        SPTC_UNROLL
        for (int s = 0; s < 2 * packed; ++s) inputs[i][s] = x(headers.columns[i][s]);
        fragments[i] = tile.fragment(done + i, headers.own[i]);
      }
      read_headers(headers, tile, columns, done + batch, count);
      SPTC_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (i > 0 && done + i >= count) break;
        multiply(sums, fragments[i], inputs[i]);
      }
      done += batch;
    } while (done < count);
    return sums;
  }

  /// One of a lane's columns, at its slots.
  static SPTC_WARP Operand operand(const Gathered& rows, int column) {
    Operand b{};
    if (column >= lane_columns) return b;
    const auto word = [&](int slot) { return rows[slot][column / run][column % run / packed]; };
    SPTC_UNROLL
    for (int r = 0; r < 2; ++r) {
      if constexpr (packed == 2) {
        b[r] = warp::join_halves(word(2 * r), word(2 * r + 1), column % 2);
      } else if constexpr (std::is_same_v<Input, mma::Tf32>) {
        b[r] = warp::round_for_tf32(word(r));
      } else {
        b[r] = word(r);
      }
    }
    return b;
  }

  static SPTC_WARP void multiply(Sums& sums, const typename Tile::Fragment& fragment,
                                 const Gathered& rows) {
    SPTC_UNROLL
    for (int j = 0; j < instructions; ++j) {
      if constexpr (swapped) {
        const Operand upper = operand(rows, 2 * j);
        const Operand lower = operand(rows, 2 * j + 1);
        multiply_dense<Input>(sums[j][0], {upper[0], lower[0], upper[1], lower[1]}, fragment);
      } else {
        Tile::multiply(sums[j], fragment, operand(rows, j));
      }
    }
  }

  /// Zeros of padding would carry an Inf or NaN to rows that do not have its column.
  template <class Scalar>
  SPTC_WARP void finish(const spmm::Segment& segment, int first_column, const Sums& sums) const {
    if constexpr (Tile::sums_without_padding) {
      Sum zero = 0;
      SPTC_UNROLL
      for (int i = 0; i < 4 * instructions; ++i) zero += 0 * sums[i / 4][0][i % 4];
      if (warp::ballot(zero != 0) != 0) return write_without_padding<Scalar>(segment, first_column);
    }
    write<Scalar>(segment, first_column, sums);
  }

  template <class Scalar>
  SPTC_WARP void write_without_padding(const spmm::Segment& segment, int first_column) const {
    const int row = warp::lane() % 16;
    const RowWriter<Scalar, Sum> writer(panel, a.schedule, segment.row, segment.piece, row);
    const int end = smaller(first_column + Shape::width, panel.columns);
    SPTC_NO_UNROLL
    for (int column = first_column + warp::lane() / 16; column < end; column += 2) {
      const Gather<Sum, 1, Shape::strided> x(panel, column, 0);
      writer.write_run(column, Array<Sum, 1>{Tile::sum_of_row(a, segment, row, x)});
    }
  }

  template <class Scalar>
  SPTC_WARP void write(const spmm::Segment& segment, int first_column, const Sums& sums) const {
    const int g = warp::lane() / 4;
    const int t = warp::lane() % 4;
    SPTC_UNROLL
    for (int r = 0; r < 2 * bands; ++r) {
      const RowWriter<Scalar, Sum> writer(panel, a.schedule, segment.row, segment.piece,
                                          swapped ? t + 4 * r : g + 8 * r);
      SPTC_UNROLL
      for (int p = 0; p < Shape::runs * (swapped ? 1 : 2); ++p) {
        Array<Sum, run> part{};
        SPTC_UNROLL
        for (int i = 0; i < run; ++i) {
          const int c = (swapped ? p : p / 2) * run + i;
          part[i] = swapped ? sums[c / 2][0][2 * (c % 2) + r] : sums[c][r / 2][2 * (r % 2) + p % 2];
        }
        writer.write(first_column + run * (swapped ? g + 8 * p : t + 4 * p), part, swapped ? 4 : 1);
      }
    }
  }
};

template <class Tile, class Shape>
void launch_slabs(void* stream, const spmm::Tiles& a, const spmm::Panel& panel) {
  using Kernel = WindowProduct<Tile, Shape>;
  const typename Kernel::Warps mapping(a.schedule.tasks, divide_up(panel.columns, Shape::width), 1);
  warp::launch_blocks(stream, mapping.blocks(), 0, Kernel{a, panel, mapping});
}

/// Slabs are as wide as the panel and the registers allow.
template <class Tile>
void launch_windows(void* stream, const spmm::Tiles& a, const spmm::Panel& panel) {
  using Input = typename Tile::Input;
  constexpr bool fp64 = std::is_same_v<Input, mma::Fp64>;
  const auto launch = [&](auto slab) { launch_slabs<Tile, decltype(slab)>(stream, a, panel); };
  if constexpr (Tile::height == 64) {
    if constexpr (fp64) {
      if (panel.x_stride != 0) return launch(Slab<1, 2, 1, 16, true>());
    }
    launch(Slab < fp64 ? 2 : 4, 1, 1, 16 > ());
  } else if constexpr (fp64) {
    if (panel.x_stride != 0)
      return panel.columns <= 16 ? launch(Slab<1, 1, 2, 32, true>())
                                 : launch(Slab<1, 4, 1, 20, true>());
    if (panel.columns <= 8) return launch(Slab<1, 1, 2, 32>());
    if (panel.columns <= 16) return launch(Slab<2, 1, 1, 32>());
    launch(Slab < 2, 2, 1, Tile::sums_without_padding ? 20 : 24 > ());
  } else {
    if (panel.columns <= 32) return launch(Slab<4, 1, 2, 32>());
    launch(Slab<4 * Input::packed, 2 / Input::packed, 1, 28>());
  }
}

}  // namespace sptc::detail::SPTC_BACKEND
