// Sums C's values. A group takes A's entries one after another and spreads B's row over its lanes,
// so no two lanes meet at a sum, and each sum has the order that a CPU's would.
#include <sptc/core/search.hpp>
#include <sptc/mma/block.hpp>
#include <sptc/spgemm/launch.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// If `Usual`, both factors have doubles and columns of 32 bits, which spares a test at each load.
template <int Block, bool Usual>
struct SumKernel {
  static constexpr int threads = 128;
  static constexpr int blocks = Block == 1 ? 8 : 5;
  /// The steps whose loads and searches are under way together.
  static constexpr int batch = Block == 1 ? 4 : 2;

  spgemm::Numeric task;

  static SPTC_WARP std::uint32_t index_at(const Csr& m, std::int64_t entry) {
    if (Usual) return static_cast<const std::uint32_t*>(m.pattern.indices.data())[entry];
    return static_cast<std::uint32_t>(m.pattern.indices[entry]);
  }
  static SPTC_WARP double value_at(const Csr& m, std::int64_t entry) {
    return Usual ? static_cast<const double*>(m.values.data())[entry] : m.values[entry];
  }

  /// What a group holds in shared memory: `Block` rows of sums, and the columns of their blocks.
  struct Piece {
    double* sums;
    std::int32_t* columns;
    int count = 0;
    int row_stride;
    bool is_whole = true;
  };

  /// The part of a node of B that falls into the piece, and the entry of A that it meets.
  struct Stretch {
    std::int64_t begin = 0;
    int length = 0;
    int row_stride = 0;
    double factor = 0;
  };

  /// One scalar column of a stretch.
  struct Column {
    std::uint32_t index = 0;
    Array<double, Block> values{};
  };

  SPTC_WARP Stretch stretch_of(std::int64_t entry, const Piece& piece) const {
    const Pattern& b = task.b.pattern;
    const std::int64_t row = index_at(task.a, entry);
    Stretch stretch{b.offsets[row]};
    stretch.length = stretch.row_stride = static_cast<int>(b.offsets[row + 1] - stretch.begin);
    if (Block == 1) stretch.factor = value_at(task.a, entry);
    if (piece.is_whole) return stretch;
    const Tail indices{b.indices, stretch.begin};
    const auto before = first_not_below(indices, stretch.length, piece.columns[0] * Block);
    const auto until =
        first_not_below(indices, stretch.length, (piece.columns[piece.count - 1] + 1) * Block);
    stretch.begin += before;
    stretch.length = static_cast<int>(until - before);
    return stretch;
  }

  static SPTC_WARP Stretch from_lane(const Stretch& own, int lane) {
    Stretch got{warp::shuffle(own.begin, lane), warp::shuffle(own.length, lane)};
    if (Block == 1) got.factor = warp::shuffle(own.factor, lane);
    if (Block > 1) got.row_stride = warp::shuffle(own.row_stride, lane);
    return got;
  }

  SPTC_WARP Column column_of(const Stretch& stretch, int place) const {
    Column column;
    if (place >= stretch.length) return column;
    const std::int64_t entry = stretch.begin + place;
    column.index = index_at(task.b, entry);
    SPTC_UNROLL
    for (int k = 0; k < Block; ++k)
      column.values[k] = value_at(task.b, entry + std::int64_t{k} * stretch.row_stride);
    return column;
  }

  /// The places of their sums in the piece's first row.
  template <int Count>
  static SPTC_WARP Array<int, Count> places_of(const Piece& piece,
                                               const Array<Column, Count>& columns) {
    Array<int, Count> places{};
    for (int left = piece.count; left > 1; left -= left / 2) {
      SPTC_UNROLL
      for (int i = 0; i < Count; ++i) {
        const auto wanted = static_cast<std::int32_t>(columns[i].index / Block);
        places[i] += piece.columns[places[i] + left / 2] <= wanted ? left / 2 : 0;
      }
    }
    SPTC_UNROLL
    for (int i = 0; i < Count; ++i)
      places[i] = places[i] * Block + static_cast<int>(columns[i].index % Block);
    return places;
  }

  static SPTC_WARP void add(const Piece& piece, const Array<double, Block * Block>& factors,
                            const Column& column, int place) {
    SPTC_UNROLL
    for (int i = 0; i < Block; ++i) {
      double sum = piece.sums[place + i * piece.row_stride];
      SPTC_UNROLL
      for (int k = 0; k < Block; ++k) sum += factors[i * Block + k] * column.values[k];
      piece.sums[place + i * piece.row_stride] = sum;
    }
  }

  /// Over the node of A whose first row has `length` entries from `begin`.
  SPTC_WARP void accumulate(const Piece& piece, std::int64_t begin, int length) const {
    const int lanes = task.lanes;
    const int member = warp::thread() & (lanes - 1);
    const int leader = warp::lane() - member;
    const int steps = static_cast<int>(warp::warp_max(length / Block));
    for (int base = 0; base < steps; base += lanes) {
      const int own_place = (base + member) * Block;
      const Stretch own = own_place < length ? stretch_of(begin + own_place, piece) : Stretch{};
      for (int step = 0; step < smaller(lanes, steps - base); step += batch) {
        Array<Stretch, batch> stretches;
        Array<Column, batch> columns;
        SPTC_UNROLL
        for (int i = 0; i < batch; ++i) {
          stretches[i] = from_lane(own, leader + step + i);
          columns[i] = column_of(stretches[i], member);
        }
        const Array<int, batch> places = places_of(piece, columns);
        SPTC_UNROLL
        for (int i = 0; i < batch; ++i) {
          if (member < stretches[i].length) {
            Array<double, Block * Block> factors{{stretches[i].factor}};
            SPTC_UNROLL
            for (int k = 0; k < (Block > 1 ? Block * Block : 0); ++k)
              factors[k] = value_at(task.a, begin + std::int64_t{k / Block} * length +
                                                (base + step + i) * Block + k % Block);
            add(piece, factors, columns[i], places[i]);
            SPTC_NO_UNROLL
            for (int further = member + lanes; further < stretches[i].length; further += lanes) {
              const Array<Column, 1> column{{column_of(stretches[i], further)}};
              add(piece, factors, column[0], places_of(piece, column)[0]);
            }
          }
          warp::sync_warp();
        }
      }
    }
  }

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    const int lanes = task.lanes;
    const int groups = threads >> warp::lowest_bit(lanes);
    const int group = warp::thread() >> warp::lowest_bit(lanes);
    const int member = warp::thread() & (lanes - 1);
    const int sums_of_group = task.capacity * Block * Block;
    auto* all_sums = static_cast<double*>(shared);
    Piece piece{
        all_sums + group * sums_of_group,
        reinterpret_cast<std::int32_t*>(all_sums + groups * sums_of_group) + group * task.capacity,
        0, task.capacity * Block};
    const std::int64_t item = std::int64_t{block} * groups + group;
    std::int64_t a_begin = 0;
    int a_length = 0;
    std::int64_t c_begin = 0;
    std::int64_t c_length = 0;

    if (item < task.pieces) {
      const std::int64_t* firsts = task.first_pieces;
      const std::int64_t node =
          firsts != nullptr ? item_at(firsts, task.a.pattern.rows / Block, item) : item;
      const std::int64_t skipped = firsts != nullptr ? (item - firsts[node]) * task.capacity : 0;
      c_length = task.offsets[node * Block + 1] - task.offsets[node * Block];
      c_begin = task.offsets[node * Block] + skipped * Block;
      piece.count =
          static_cast<int>(smaller<std::int64_t>(c_length / Block - skipped, task.capacity));
      piece.is_whole = c_length <= piece.row_stride;
      a_begin = task.a.pattern.offsets[node * Block];
      a_length = static_cast<int>(task.a.pattern.offsets[node * Block + 1] - a_begin);
    }
    for (int i = member; i < piece.count; i += lanes)
      piece.columns[i] = task.indices[c_begin + i * Block] / Block;
    for (int row = 0; row < Block; ++row) {
      for (int i = member; i < piece.count * Block; i += lanes)
        piece.sums[row * piece.row_stride + i] = 0;
    }
    warp::sync_warp();
    accumulate(piece, a_begin, a_length);
    for (int row = 0; row < Block; ++row) {
      for (int i = member; i < piece.count * Block; i += lanes)
        task.values[c_begin + row * c_length + i] = piece.sums[row * piece.row_stride + i];
    }
  }
};

template <int Block, bool Usual = true>
void launch_numeric(void* stream, const spgemm::Numeric& task) {
  if constexpr (Usual) {
    for (const Csr* factor : {&task.a, &task.b}) {
      if (factor->pattern.indices.wide() || !factor->values.wide())
        return launch_numeric<Block, false>(stream, task);
    }
  }
  using Kernel = SumKernel<Block, Usual>;
  const int groups = Kernel::threads / task.lanes;
  warp::launch_blocks(stream,
                      static_cast<std::uint32_t>(divide_up<std::int64_t>(task.pieces, groups)),
                      groups * task.capacity * spgemm::bytes_of_block(Block), Kernel{task});
}

void run_product_task(void* stream, const spgemm::Numeric& task) {
  if (task.pieces == 0) return;
  (task.block == 3   ? launch_numeric<3>
   : task.block == 2 ? launch_numeric<2>
                     : launch_numeric<1>)(stream, task);
}

}  // namespace sptc::detail::SPTC_BACKEND
