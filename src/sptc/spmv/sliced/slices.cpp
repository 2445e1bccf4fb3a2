#include <sptc/spmv/sliced/slices.hpp>

#include <sptc/spmv/sliced/hot_columns.hpp>
#include <sptc/spmv/sliced/launch.hpp>

namespace sptc::detail::sliced {

constexpr int slice_bits = 30;
constexpr std::int64_t slice_mask = (std::int64_t{1} << slice_bits) - 1;

/// With fewer entries, a product is over before a GPU is busy everywhere.
constexpr std::int64_t large_entries = 4'000'000;

/// A small matrix gets short slices, so that there are enough for all the warps of a GPU.
template <class Exec>
Limits limits_for(const Exec& exec, const Rows& rows, bool gpu) {
  constexpr int most = 32;
  if (!gpu || rows.pattern.entries >= large_entries) return {most, most};
  const int area = rows.block * rows.block;
  const auto steps = static_cast<int>(most * rows.pattern.entries / large_entries) / area;
  // One warp is through that many steps sooner than a second kernel is launched.
  const int alone = 64 / rows.block;
  const std::int64_t longer = sum_over(
      exec, "sptc::sliced::long_rows", rows.nodes(),
      KOKKOS_LAMBDA(std::int64_t node, std::int64_t & sum) {
        sum += rows.length(node) > alone * lanes ? 1 : 0;
      });
  return {std::max({steps, 4 / area, 1}), longer == 0 ? alone : std::max({steps, 16 / area, 4})};
}

struct CountSlices {
  Rows rows;
  Limits limits;

  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t window) const {
    std::int64_t counts = 0;
    cut_window(rows, window, limits, [&](std::int64_t, int, std::int64_t blocks) {
      counts +=
          (blocks << slice_bits) +
          larger<std::int64_t>(divide_up<std::int64_t>(blocks, lanes * limits.piece_steps), 1);
    });
    return counts;
  }
};

template <class Exec>
struct PlaceSlices {
  Rows rows;
  Limits limits;
  Buffer<std::int64_t, Exec> starts;
  Arrays a;
  unsigned* tally;  ///< of long nodes, and of steps

  KOKKOS_FUNCTION void operator()(std::int64_t window) const {
    std::int64_t first = starts(window) >> slice_bits;
    auto number = static_cast<std::uint32_t>(starts(window) & slice_mask);
    const auto place = [&](std::int64_t node, int bits, std::int64_t blocks) {
      const auto pieces =
          static_cast<std::uint32_t>(divide_up<std::int64_t>(blocks, a.piece_blocks));
      if (pieces > 1) a.long_nodes[Kokkos::atomic_fetch_add(tally, 1U)] = {number, pieces};
      for (std::uint32_t piece = 0; piece < larger(pieces, 1U); ++piece) {
        Slice slice{};
        slice.first = first;
        slice.count = smaller<std::int64_t>(blocks, a.piece_blocks);
        slice.lane_bits = bits;
        slice.piece = pieces > 1 ? 1 : 0;
        slice.node = static_cast<std::int32_t>(node);
        a.pieces[number] = {piece, pieces};
        if (a.arrivals != nullptr) a.arrivals[number] = 0;
        a.slices[number++] = slice;
        first += slice.count;
        blocks -= slice.count;
      }
    };
    Kokkos::atomic_add(tally + 1, static_cast<unsigned>(cut_window(rows, window, limits, place)));
  }
};

/// The work of all slices before one, in blocks.
struct WorkBefore {
  static constexpr int of_a_slice = 64;
  const Slice* slices;

  KOKKOS_FUNCTION std::int64_t operator[](std::int64_t s) const {
    return static_cast<std::int64_t>(slices[s].first) + of_a_slice * s;
  }
};

template <class Exec>
void divide_work(const Exec& exec, const Arrays& a, std::int64_t blocks) {
  const double part =
      WorkBefore::of_a_slice + static_cast<double>(blocks) / larger(a.slice_count, 1U);
  for_each(
      exec, "sptc::sliced::parts", a.slice_count + 1, KOKKOS_LAMBDA(std::int64_t p) {
        // Half a part early, so that equal slices get one each.
        const auto work = static_cast<std::int64_t>(part * (static_cast<double>(p) - 0.5));
        a.parts[p] =
            p == a.slice_count ? p : first_not_below(WorkBefore{a.slices}, a.slice_count, work);
      });
}

template <class Exec>
void tag_lanes(const Exec& exec, const Arrays& a, Tags of_rows) {
  for_each(
      exec, "sptc::sliced::tags", std::int64_t{a.slice_count} * lanes,
      KOKKOS_LAMBDA(std::int64_t i) {
        const Slice slice = a.slices[i / lanes];
        const std::int64_t row = slice.node + (i % lanes >> slice.lane_bits);
        // The first span is the empty row.
        a.tags.set(i, row < a.nodes ? of_rows[row] : 0);
      });
}

template <class Exec>
std::int64_t count_wide_blocks(const Exec& exec, const Arrays& a) {
  return sum_over(
      exec, "sptc::sliced::wide", a.slice_count, KOKKOS_LAMBDA(std::int64_t s, std::int64_t & sum) {
        sum += a.slices[s].wide ? a.slices[s].count : 0;
      });
}

template <class Exec>
Slices<Exec>::Slices(const Exec& exec, std::shared_ptr<Source<Exec>> source, const Rows& rows)
    : source_(std::move(source)),
      rows_(rows),
      limits_(limits_for(exec, rows, is_gpu<Exec> || source_->emulated)),
      narrowing_(source_->narrowing(exec)),
      starts_(exec, "sptc::sliced::count", divide_up<std::int64_t>(rows.nodes(), lanes),
              CountSlices{rows, limits_}),
      blocks_(starts_.total >> slice_bits),
      arrays_{rows.block,
              rows.values.element_bytes(),
              narrowing_.bytes,
              narrowing_.unit,
              static_cast<std::int32_t>(rows.nodes()),
              static_cast<std::uint32_t>(starts_.total & slice_mask)} {
  arrays_.short_rows = blocks_ < 6 * rows.nodes();
  arrays_.piece_blocks = lanes * limits_.piece_steps;
}

/// So that the emulator reaches the kernels of both sizes, it takes any but the tiniest for large.
template <class Exec>
bool Slices<Exec>::is_large() const {
  return source_->emulated ? rows_.nodes() > lanes : is_gpu<Exec> && blocks_ >= large_entries;
}

template <class Exec>
void Slices<Exec>::allocate(const Exec& exec, const ColumnTable& table) {
  Arrays& a = arrays_;
  const std::int64_t slices = a.slice_count;
  a.spans = table.spans;
  a.table = table.offsets;
  a.tags.bytes = table.of_rows.bytes;
  memory_.allocate(exec, "sptc::sliced", [&](Arena<Exec>& arena) {
    a.values = arena.take(blocks_ * a.block * a.block * a.value_bytes);
    a.lows = arena.template take<std::uint16_t>(table.spans == nullptr ? blocks_ : 0);
    a.slices = arena.template take<Slice>(slices);
    a.tags.data = arena.take(slices * lanes * a.tags.bytes);
    a.parts = arena.template take<std::uint32_t>(slices + 1);
    a.pieces = arena.template take<Piece>(slices);
    if (a.block == 1 && !is_large()) a.arrivals = arena.template take<std::uint32_t>(slices);
    a.long_nodes = arena.template take<LongNode>(blocks_ / a.piece_blocks);
    a.partial_sums =
        arena.take(slices * a.block * a.scalar_bytes * (source_->several ? most_vectors : 1));
  });
}

template <class Exec>
void Slices<Exec>::write_columns(const Exec& exec) {
  write(source_->executor(exec), arrays_, rows_, Part::columns);
  wide_blocks_ = count_wide_blocks(exec, arrays_);
  const bool large = arrays_.block == 1 && !source_->several && is_large();
  // Wide slices show columns so far apart that x would not stay in a multiprocessor's L1.
  const bool scattered = 8 * wide_blocks_ > blocks_;
  // An interpolation has little of x to keep there, and its short rows need more warps.
  const bool interpolates = arrays_.short_rows && 4 * rows_.pattern.columns <= rows_.pattern.rows;
  arrays_.in_stretches = large && !scattered && !interpolates;
  Rows coded = rows_;
  const HotColumns<Exec> hot =
      large && scattered ? find_hot_columns(exec, rows_.pattern) : HotColumns<Exec>();
  if (hot.columns.size() > 0) {
    hot_ = hot.columns;
    arrays_.hot = hot_.data();
    arrays_.hot_count = static_cast<int>(hot_.size());
    coded.codes = hot.codes.data();
    write(source_->executor(exec), arrays_, coded, Part::columns);
    wide_blocks_ = count_wide_blocks(exec, arrays_);
  }
  if (wide_blocks_ == 0) return;
  highs_ = uninitialized<std::uint16_t>(exec, "sptc::sliced::highs", blocks_);
  arrays_.highs = highs_.data();
  write(source_->executor(exec), arrays_, coded, Part::columns);
  exec.fence();
}

template <class Exec>
void Slices<Exec>::build(const Exec& exec, const ColumnTable& table) {
  allocate(exec, table);
  for_each(exec, "sptc::sliced::place", static_cast<std::int64_t>(starts_.at.size()) - 1,
           PlaceSlices<Exec>{rows_, limits_, starts_.at, arrays_, source_->start_tally(exec)});
  divide_work(exec, arrays_, blocks_);
  if (table.spans != nullptr) {
    tag_lanes(exec, arrays_, table.of_rows);
  } else {
    write_columns(exec);
  }
  write(source_->executor(exec), arrays_, rows_, Part::values);
  const Tally tally = source_->read_tally(exec);
  arrays_.long_count = tally[0];
  steps_ = tally[1];
  starts_ = {};
}

template <class Exec>
bool Slices<Exec>::refresh(const Exec& exec, const Csr& matrix) {
  const Narrowing narrowing = source_->narrowing(exec, &matrix, narrowing_.bytes);
  if (narrowing.bytes != narrowing_.bytes) return false;
  narrowing_ = narrowing;
  arrays_.unit = narrowing.unit;
  const Rows now = source_->rows(matrix);
  rows_.pattern = now.pattern;
  rows_.values = now.values;
  write(source_->executor(exec), arrays_, rows_, Part::values);
  return true;
}

template <class Exec>
void Slices<Exec>::apply(const Exec& exec, const Operands& operands) const {
  multiply(source_->executor(exec), arrays_, operands);
}

template <class Exec>
std::int64_t Slices<Exec>::product_bytes() const {
  const Arrays& a = arrays_;
  return blocks_ * (a.block * a.block * a.value_bytes + (a.spans == nullptr ? 2 : 0)) +
         2 * wide_blocks_ +
         std::int64_t{a.slice_count} * (static_cast<int>(sizeof(Slice)) + lanes * a.tags.bytes);
}

#define SPTC_INSTANTIATE_SLICES(Exec) template class Slices<Exec>;
SPTC_FOR_EACH_SPACE(SPTC_INSTANTIATE_SLICES)

}  // namespace sptc::detail::sliced
