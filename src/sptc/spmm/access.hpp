// How the SpMM kernels read rows of x, and write their sums.
#pragma once

#include <sptc/mma/block.hpp>
#include <sptc/spmm/panel.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// Reads 8 or 16 aligned bytes, through L1.
template <class V>
SPTC_WARP V load_run(const void* address) {
  using Word = std::conditional_t<sizeof(V) == 8, std::uint64_t, V>;
  return bit_cast<V>(warp::load(static_cast<const Word*>(address)));
}

/// A lane's columns of x: `Runs` runs of adjacent ones, each read as a `Run`. If x is `Strided`, by
/// columns, a run is one element.
template <class Run, int Runs, bool Strided = false>
class Gather {
 public:
  using Row = Array<Run, Runs>;

  /// The runs are `Spacing` columns apart.
  SPTC_WARP Gather(const spmm::Panel& panel, int first_column, int spacing)
      : row_bytes_(panel.row_bytes) {
    SPTC_UNROLL
    for (int r = 0; r < Runs; ++r) {
      // Beyond the panel, any column will do, since its sums are dropped.
      const int column = first_column + r * spacing;
      const std::int64_t safe = column < panel.columns ? column : 0;
      bases_[r] = warp::advance(static_cast<const char*>(panel.x) +
                                    (Strided ? safe * panel.x_stride : safe) * panel.x_bytes,
                                0);
    }
  }

  /// Zeros for a negative row.
  SPTC_WARP Row operator()(std::int32_t row) const {
    Row runs{};
    SPTC_UNROLL
    for (int r = 0; r < Runs; ++r) {
      const char* address = warp::advance(bases_[r], static_cast<std::uint32_t>(row), row_bytes_);
      if (row >= 0) runs[r] = load_run<Run>(address);
    }
    return runs;
  }

 private:
  Array<const char*, Runs> bases_{};
  std::uint32_t row_bytes_;
};

/// A row of y, and the excess of the matrix's.
struct RowTarget {
  std::int32_t row = 0;
  std::int32_t excess = 0;
};

SPTC_WARP RowTarget target_at(const spmm::Panel& panel, const spmm::Schedule& schedule,
                              std::int32_t place) {
  const std::int32_t row = schedule.row_at(place);
  return {row, panel.row_excess != nullptr ? warp::load(panel.row_excess + row) : 0};
}

/// Where the sums of one row of a segment go: to y, or among the partial sums.
template <class Scalar, class Sum>
class RowWriter {
 public:
  /// The target is read here, unless it is known.
  SPTC_WARP RowWriter(const spmm::Panel& panel, const spmm::Schedule& schedule,
                      std::int32_t first_row, std::int32_t piece, int row_in_window,
                      const RowTarget* known = nullptr)
      : panel_(panel), columns_(row_in_window < schedule.rows - first_row ? panel.columns : 0) {
    if (piece >= 0) {
      partial_ = static_cast<Sum*>(panel.partial_sums) +
                 (std::int64_t{piece} * schedule.height + row_in_window) * panel.pitch;
    } else if (columns_ > 0) {
      const RowTarget target =
          known != nullptr ? *known : target_at(panel, schedule, first_row + row_in_window);
      y_ = static_cast<Scalar*>(panel.y) + target.row * panel.y_strides.row;
      excess_ = target.excess;
    }
  }

  /// Makes it write nothing.
  SPTC_WARP void mute() { columns_ = 0; }

  /// Takes the sums of adjacent columns. If they fill a sector, lanes `partner` apart must call it
  /// together with neighbouring runs of one row, and trade halves so as to write whole sectors.
  template <int Count>
  SPTC_WARP void write(int column, const Array<Sum, Count>& sums, int partner) const {
    if constexpr (sizeof(sums) > spmm::run_bytes) {
      constexpr int half = Count / 2;
      const bool second = (warp::lane() & partner) != 0;
      Array<Array<Sum, half>, 2> halves{};
      SPTC_UNROLL
      for (int i = 0; i < half; ++i) {
        const Sum got =
            warp::shuffle(warp::select(second, sums[i], sums[half + i]), warp::lane() ^ partner);
        halves[0][i] = warp::select(second, got, sums[i]);
        halves[1][i] = warp::select(second, sums[half + i], got);
      }
      write_run(column - (second ? half : 0), halves[0]);
      write_run(column + (second ? half : Count), halves[1]);
    } else {
      write_run(column, sums);
    }
  }

  template <int Count>
  SPTC_WARP void write_run(int column, const Array<Sum, Count>& sums) const {
    if (column >= columns_) return;
    if (partial_ != nullptr) return warp::write(partial_ + column, sums);
    Array<Scalar, Count> values{};
    SPTC_UNROLL
    for (int i = 0; i < Count; ++i) values[i] = panel_.scaled<Scalar>(sums[i], excess_);
    if (sizeof(Sum) == sizeof(float) && panel_.column_excess != nullptr) {
      SPTC_UNROLL
      for (int i = 0; i < Count; ++i)
        values[i] =
            panel_.scaled<Scalar>(sums[i], excess_ + warp::load(panel_.column_excess + column + i));
    }
    if constexpr (sizeof(values) == spmm::run_bytes) {
      if (panel_.y_in_runs && column + Count <= columns_) return store_run(y_ + column, values);
    }
    const auto beta = static_cast<Scalar>(panel_.beta);
    Scalar* y = y_ + column * panel_.y_strides.column;
    SPTC_UNROLL
    for (int i = 0; i < Count; ++i, y += panel_.y_strides.column) {
      if (column + i < columns_) *y = beta == 0 ? values[i] : values[i] + beta * *y;
    }
  }

  /// Takes pairs of adjacent sums, eight columns apart. Where it can, it decides once for all of
  /// them.
  template <int Pairs>
  SPTC_WARP void write_pairs(int column, Array<Array<Sum, 2>, Pairs> pairs) const {
    const auto each = [&](const auto& body) {
      SPTC_UNROLL
      for (int p = 0; p < Pairs; ++p) {
        if (column + 8 * p < columns_) body(column + 8 * p, pairs[p]);
      }
    };
    if constexpr (std::is_same_v<Scalar, Sum>) {
      if (partial_ == nullptr && panel_.y_in_runs && columns_ % 2 == 0) {
        if (panel_.column_excess != nullptr) {
          each([&](int at, auto& pair) {
            const auto excess = load_run<Array<std::int32_t, 2>>(panel_.column_excess + at);
            for (int i = 0; i < 2; ++i)
              pair[i] = Exponents<Scalar>::scale(pair[i], excess_ + excess[i]);
          });
        } else {
          SPTC_UNROLL
          for (int i = 0; i < 2 * Pairs; ++i)
            pairs[i / 2][i % 2] = Exponents<Scalar>::scale(pairs[i / 2][i % 2], excess_);
        }
        const auto alpha = static_cast<Scalar>(panel_.alpha);
        SPTC_UNROLL
        for (int i = 0; i < 2 * Pairs; ++i) pairs[i / 2][i % 2] *= alpha;
        if (const auto beta = static_cast<Scalar>(panel_.beta); beta != 0) {
          each([&](int at, auto& pair) {
            const auto old = warp::read<Array<Scalar, 2>>(y_ + at);
            for (int i = 0; i < 2; ++i) pair[i] += beta * old[i];
          });
        }
        return each([&](int at, const auto& pair) { warp::store_once(y_ + at, pair); });
      }
    }
    each([&](int at, const auto& pair) { write_run(at, pair); });
  }

 private:
  template <int Count>
  SPTC_WARP void store_run(Scalar* y, Array<Scalar, Count>& values) const {
    if (const auto beta = static_cast<Scalar>(panel_.beta); beta != 0) {
      const auto old = warp::read<Array<Scalar, Count>>(y);
      SPTC_UNROLL
      for (int i = 0; i < Count; ++i) values[i] += beta * old[i];
    }
    warp::store_once(y, values);
  }

  const spmm::Panel& panel_;
  int columns_;
  Sum* partial_ = nullptr;
  Scalar* y_ = nullptr;
  int excess_ = 0;
};

}  // namespace sptc::detail::SPTC_BACKEND
