// A block takes a cluster and N columns. Chunk by chunk, it copies x, the tiles and their values to
// shared memory, and each warp multiplies its window's tiles from there. Nothing is
// double-buffered: it is faster to spend that memory on further blocks, which fill one another's
// waits.
#include <sptc/spmm/cached/format.hpp>
#include <sptc/spmm/windows/kernel.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <int N>
struct CachedProduct {
  static constexpr int threads = spmm::cached::slots;
  static constexpr int blocks = 4;
  static_assert(threads == spmm::cached::windows * mma::warp_size);

  using Run = Array<std::uint32_t, 4>;
  /// With four more slots, those of a quad's neighbours fall in other banks.
  static constexpr int pitch = spmm::cached::slots + 4;
  /// In shared memory, a chunk's records and values come after these.
  using Columns = Array<Array<double, pitch>, N>;

  spmm::Tiles a;
  spmm::Panel panel;
  std::int64_t column_stride;  ///< of x
  std::uint32_t slabs;
  /// Whether y is columns of doubles, and is not read.
  bool is_plain;

  SPTC_WARP void operator()(std::uint32_t block, void* memory) const {
    Columns& x = *static_cast<Columns*>(memory);
    Run* runs = reinterpret_cast<Run*>(&x + 1);
    const int first_column = static_cast<int>(block % slabs) * N;
    const spmm::Segment segment = warp::load(a.schedule.segments + block / slabs);
    auto chunk = static_cast<std::uint32_t>(segment.first);
    Errand errand = errand_for(chunk);
    Sums sums{};
    SPTC_NO_UNROLL
    for (auto left = static_cast<int>(segment.count) - 1;; --left) {
      const Errand now = errand;
      fetch(x, runs, now, first_column);
      if (left > 0) errand = errand_for(++chunk);
      warp::await_copies<0>();
      warp::sync_block();
      add_tiles(sums, x, runs, runs + now.extents.records.runs);
      if (left == 0) break;
      warp::sync_block();
    }
    finish(segment, first_column, sums);
  }

 private:
  using Shape = DenseShape<mma::Fp64>;
  using Sums = Array<Shape::C, N / 8>;
  using Tile = spmm::cached::Tile;
  using Contents = spmm::cached::Contents;

  /// What a thread is to copy of a chunk.
  struct Errand {
    std::int32_t column;
    spmm::cached::Extents extents;
  };

  static SPTC_WARP int window() { return warp::thread() / mma::warp_size; }

  /// The compiler would put a plain load off until after the wait for the copies.
  template <class T>
  static SPTC_WARP T read_ahead(const T& item) {
    return bit_cast<T>(warp::load_once<sizeof(T)>(&item));
  }
  SPTC_WARP const spmm::cached::Chunk& chunk_at(std::uint32_t chunk) const {
    return reinterpret_cast<const spmm::cached::Chunk*>(a.columns)[chunk];
  }
  SPTC_WARP Errand errand_for(std::uint32_t chunk) const {
    return {read_ahead(chunk_at(chunk).columns[warp::thread()]),
            read_ahead(chunk_at(chunk).extents)};
  }
  SPTC_WARP const double* x_at(std::int32_t row, int column) const {
    return warp::advance(static_cast<const double*>(panel.x) + column * column_stride,
                         static_cast<std::uint32_t>(row), panel.row_bytes);
  }

  static SPTC_WARP void copy_runs(Run* to, const void* array, const spmm::cached::Extent& extent) {
    SPTC_NO_UNROLL
    for (std::uint32_t run = warp::thread(); run < extent.runs; run += threads)
      warp::copy_or_clear(to + run, static_cast<const Run*>(array) + (extent.first + run));
  }

  /// Beyond the panel, its last column stands in.
  SPTC_WARP void fetch(Columns& to, Run* runs, const Errand& errand, int first_column) const {
    if (errand.column >= 0 && first_column + N <= panel.columns) {
      const double* x = x_at(errand.column, first_column);
      SPTC_UNROLL
      for (int n = 0; n < N; ++n, x += column_stride)
        warp::copy_async<8>(&to[n][warp::thread()], x);
    } else if (errand.column >= 0) {
      SPTC_NO_UNROLL
      for (int n = 0; n < N; ++n)
        warp::copy_async<8>(&to[n][warp::thread()],
                            x_at(errand.column, smaller(first_column + n, panel.columns - 1)));
    }
    copy_runs(runs, a.words, errand.extents.records);
    copy_runs(runs + errand.extents.records.runs, a.values, errand.extents.values);
    warp::commit_copies();
  }

  static SPTC_WARP void add_tiles(Sums& sums, const Columns& columns, const Run* records,
                                  const Run* all_values) {
    const auto* contents = reinterpret_cast<const Contents*>(records);
    const auto share = warp::read<spmm::cached::Share>(&(*contents)[window()]);
    const Tile* tiles = reinterpret_cast<const Tile*>(contents + 1) + share.first;
    const auto* values = reinterpret_cast<const double*>(all_values);
    const double* x = columns[warp::lane() / 4].items;
    const std::uint32_t own = 1U << warp::lane();
    SPTC_UNROLL_BY(16 / N)
    for (int tile = 0; tile < share.count; ++tile) {
      const auto lanes = warp::read<Run>(&tiles[tile].lanes);
      // Two words of starts, and two of slots.
      const auto places = warp::read<Run>(&tiles[tile].starts);
      Shape::A fragment{};
      SPTC_UNROLL
      for (int r = 0; r < 4; ++r) {
        const std::uint32_t place =
            (places[r / 2] >> r % 2 * 16 & 0xFFFFU) + warp::count_bits(lanes[r] & (own - 1));
        if ((lanes[r] & own) != 0) fragment[r] = warp::read<double>(values + place);
      }
      const double* first = x + (places[2] >> warp::lane() % 4 * 8 & 0xFFU);
      const double* second = x + (places[3] >> warp::lane() % 4 * 8 & 0xFFU);
      SPTC_UNROLL
      for (int j = 0; j < N / 8; ++j) {
        const int further = 8 * j * pitch;
        multiply_dense<mma::Fp64>(
            sums[j], fragment,
            {warp::read<double>(first + further), warp::read<double>(second + further)});
      }
    }
  }

  /// One of the window's rows times one column, entry by entry and from global memory.
  SPTC_WARP double sum_of_row(const spmm::Segment& segment, int row, int column) const {
    double sum = 0;
    SPTC_NO_UNROLL
    for (std::uint32_t c = 0; c < segment.count; ++c) {
      const spmm::cached::Chunk& chunk = chunk_at(static_cast<std::uint32_t>(segment.first) + c);
      const auto* contents = reinterpret_cast<const Contents*>(
          reinterpret_cast<const Run*>(a.words) + chunk.extents.records.first);
      const spmm::cached::Share share = (*contents)[window()];
      const double* values =
          static_cast<const double*>(a.values) + std::int64_t{2} * chunk.extents.values.first;
      SPTC_NO_UNROLL
      for (int slot = 0; slot < 8 * share.count; ++slot) {
        const Tile& tile = reinterpret_cast<const Tile*>(contents + 1)[share.first + slot / 8];
        const spmm::FragmentSlot at = spmm::fragment_slot(row, slot % 8, 1);
        if (spmm::is_stored(tile.lanes.items, at))
          sum += values[place_of(tile, at)] * *x_at(chunk.columns[tile.slots[slot % 8]], column);
      }
    }
    return sum;
  }

  SPTC_WARP void finish(const spmm::Segment& segment, int first_column, const Sums& sums) const {
    double zero = 0;
    SPTC_UNROLL
    for (int i = 0; i < N / 2; ++i) zero += 0 * sums[i / 4][i % 4];
    const bool is_finite = warp::ballot(zero != 0) == 0;
    if (is_finite && is_plain && segment.piece < 0 && first_column + N <= panel.columns &&
        segment.row <= a.schedule.rows - spmm::cached::height)
      return store(segment.row, first_column, sums);
    if (panel.scalar_bytes == 8) return write<double>(segment, first_column, sums, is_finite);
    write<float>(segment, first_column, sums, is_finite);
  }

  /// The usual case needs no test for each element.
  SPTC_WARP void store(std::int32_t first_row, int first_column, const Sums& sums) const {
    const std::int64_t step = panel.y_strides.column;
    double* y = static_cast<double*>(panel.y) + (first_column + warp::lane() % 4 * 2) * step +
                (first_row + 16 * window() + warp::lane() / 4);
    SPTC_UNROLL
    for (int j = 0; j < N / 8; ++j, y += 8 * step) {
      SPTC_UNROLL
      for (int i = 0; i < 4; ++i) y[i % 2 * step + i / 2 * 8] = panel.alpha * sums[j][i];
    }
  }

  /// Sums that are not all finite are formed again, since zeros of padding would carry an Inf or
  /// NaN to rows that do not have its column.
  template <class Scalar>
  SPTC_WARP void write(const spmm::Segment& segment, int first_column, const Sums& sums,
                       bool is_finite) const {
    const auto writer = [&](int row) {
      return RowWriter<Scalar, double>(panel, a.schedule, segment.row, segment.piece,
                                       16 * window() + row);
    };
    if (!is_finite) {
      const int row = warp::lane() % 16;
      const int end = smaller(first_column + N, panel.columns);
      SPTC_NO_UNROLL
      for (int column = first_column + warp::lane() / 16; column < end; column += 2)
        writer(row).write_run(column, Array<double, 1>{sum_of_row(segment, row, column)});
      return;
    }
    SPTC_UNROLL
    for (int half = 0; half < 2; ++half) {
      const auto to = writer(warp::lane() / 4 + 8 * half);
      SPTC_UNROLL
      for (int j = 0; j < N / 8; ++j)
        to.write_run(first_column + 8 * j + warp::lane() % 4 * 2,
                     Array<double, 2>{sums[j][2 * half], sums[j][2 * half + 1]});
    }
  }
};

template <int N>
void launch_cached(void* stream, const spmm::Tiles& a, const spmm::Panel& panel) {
  using Kernel = CachedProduct<N>;
  const int bytes = int{sizeof(typename Kernel::Columns)} + a.chunk_bytes;
  const std::uint32_t slabs = divide_up(panel.columns, N);
  const bool is_plain = panel.scalar_bytes == 8 && panel.beta == 0 && panel.y_strides.row == 1;
  warp::resident_blocks<Kernel>(bytes);
  warp::launch_blocks(stream, a.schedule.tasks * slabs, bytes,
                      Kernel{a, panel, larger<std::int64_t>(panel.x_stride, 1), slabs, is_plain});
}

void multiply_cached(void* stream, Precision /*precision*/, const spmm::Tiles& a,
                     const spmm::Panel& panel) {
  (panel.columns <= 8 ? launch_cached<8> : launch_cached<16>)(stream, a, panel);
}

}  // namespace sptc::detail::SPTC_BACKEND
