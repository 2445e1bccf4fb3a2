// The kernels that hand results from row to row.
#include <sptc/core/search.hpp>
#include <sptc/sweeps/kernel_parts.hpp>

namespace sptc::detail::SPTC_BACKEND {

using sweeps::is_awaited;

/// A lane takes a row. Those of a warp often form a chain, which goes by shuffles.
struct LevelKernel {
  static constexpr int threads = 256;
  static constexpr int blocks = 6;

  sweeps::Levelling task;

  SPTC_WARP void operator()(std::uint32_t /*block*/, void* shared) const {
    const sweeps::Triangle& t = task.triangle;
    const std::int64_t turn =
        std::int64_t{ticket_of_block(reinterpret_cast<std::uint32_t*>(task.state), shared)} *
            threads +
        warp::thread();
    const std::int64_t first_turn = turn - warp::lane();
    const bool has_row = turn < t.pattern.rows;
    const std::int64_t row = has_row ? t.turn(turn) : 0;
    if (warp::ballot(warp::poll(task.state + 1) != 0) != 0) {
      if (has_row) warp::publish(task.levels + row, task.highest);
      return;
    }
    // From the row's farthest entry to its nearest.
    int left = has_row ? t.counts[row] : 0;
    const int stride = t.is_upper ? -1 : 1;
    std::int64_t e = t.begin(row) + (t.is_upper ? left - 1 : 0);
    std::uint32_t in_warp = 0;
    for (; left > 0; --left) {
      const std::int64_t other = t.turn(t.pattern.indices[e + (left - 1) * stride]);
      if (other < first_turn) break;
      in_warp |= 1U << (other - first_turn);
    }
    std::int32_t level = 0;
    for (std::uint32_t done = warp::ballot(!has_row); done != UINT32_MAX;) {
      for (; left > 0; --left, e += stride) {
        const std::int32_t other = warp::poll(task.levels + t.pattern.indices[e]);
        if (other < 0) break;
        level = larger(level, smaller(other + 1, task.highest));
      }
      const std::uint32_t before = done;
      for (std::uint32_t ready = 0;
           (ready = warp::ballot(left == 0 && (in_warp & ~done) == 0) & ~done) != 0;
           done |= ready) {
        // Only those that another lane waits for.
        for (std::uint32_t bits = ready; warp::ballot((in_warp & bits) != 0) != 0;
             bits &= bits - 1) {
          const int lane = warp::lowest_bit(bits);
          const std::int32_t other = warp::shuffle(level, lane);
          if ((in_warp >> lane & 1) != 0) level = larger(level, smaller(other + 1, task.highest));
        }
      }
      if (((done & ~before) >> warp::lane() & 1) != 0) {
        warp::publish(task.levels + row, level);
        if (level == task.highest) warp::publish(task.state + 1, 1);
      }
      if (done == before) warp::pause();
    }
  }
};

/// The warps of a block take the tile's slices in turn. Each loads all that it can before it waits,
/// so that only a few accesses to shared memory lie between one level and the next.
template <class Stored>
struct SubstitutionKernel {
  static constexpr int threads = sweeps::warps_of_tile * mma::warp_size;
  static constexpr int blocks = 1;
  static constexpr int batch = 4;

  sweeps::Substitution task;

  struct Entries {
    Array<std::int32_t, batch> indices;
    Array<double, batch> values;
  };

  SPTC_WARP const Stored* stored() const { return static_cast<const Stored*>(task.values.data); }

  /// Those of this lane, in the steps from `step` that are before `end`.
  SPTC_WARP Entries entries_of(const sweeps::Slice& slice, int step, int end) const {
    Entries entries{};
    SPTC_UNROLL
    for (int k = 0; k < batch; ++k) {
      const bool is_there = step + k < end && warp::lane() < slice.lanes();
      const std::int64_t e =
          slice.first_entry + std::int64_t{step + k} * slice.lanes() + warp::lane();
      entries.indices[k] = is_there ? warp::load(task.indices + e) : -1;
      entries.values[k] = is_there ? task.values.widen(warp::load(stored() + e)) : 0;
    }
    return entries;
  }

  /// The entries for which there are no registers wait in the multiprocessor's cache.
  SPTC_WARP void prefetch_rest(const sweeps::Slice& slice) const {
    const std::int64_t first = slice.first_entry + smaller(warp::lane(), slice.lanes() - 1);
    const int steps = smaller(slice.far_steps + slice.near_steps, 8 * batch);
    for (int step = batch; step < steps; ++step) {
      if (step >= slice.far_steps && step < slice.far_steps + batch) continue;
      const int offset = step * slice.lanes();
      warp::prefetch_near(task.indices + first + offset);
      warp::prefetch_near(stored() + first + offset);
    }
  }

  SPTC_WARP double far_sum(const Entries& entries) const {
    Array<double, batch> x{};
    SPTC_UNROLL
    for (int k = 0; k < batch; ++k) x[k] = entries.indices[k] >= 0 ? sweeps::awaited_value() : 0;
    while (true) {
      std::int32_t missing = -1;
      SPTC_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (is_awaited(x[k])) x[k] = warp::poll(task.unknowns.x + entries.indices[k]);
      }
      SPTC_UNROLL
      for (int k = 0; k < batch; ++k) missing = is_awaited(x[k]) ? entries.indices[k] : missing;
      const std::uint32_t waiting = warp::ballot(missing >= 0);
      if (waiting == 0) return dot(entries, x);
      // A warp watches a single unknown, or the polls of all warps would choke the cache.
      const double* watched = task.unknowns.x + warp::shuffle(missing, warp::lowest_bit(waiting));
      while (warp::ballot(is_awaited(warp::poll(watched))) != 0) warp::pause();
    }
  }

  static SPTC_WARP double near_sum(const Entries& entries, const double* ring) {
    Array<double, batch> x{};
    SPTC_UNROLL
    for (int k = 0; k < batch; ++k) x[k] = entries.indices[k] >= 0 ? ring[entries.indices[k]] : 0;
    return dot(entries, x);
  }

  static SPTC_WARP double dot(const Entries& entries, const Array<double, batch>& x) {
    return (entries.values[0] * x[0] + entries.values[1] * x[1]) +
           (entries.values[2] * x[2] + entries.values[3] * x[3]);
  }

  SPTC_WARP void solve(const sweeps::Slice& slice, std::uint64_t* barriers, double* ring) const {
    const int lane = warp::lane();
    const int steps = slice.far_steps + slice.near_steps;
    const bool stores = lane < slice.lanes() && (lane & ((1 << slice.lane_bits) - 1)) == 0;
    const int place = slice.first_row + (lane >> slice.lane_bits);
    std::uint64_t* own_barrier = barriers + slice.group % sweeps::barriers_of_tile;
    const std::int32_t row = stores ? warp::load(task.rows + place) : 0;
    const Entries far = entries_of(slice, 0, slice.far_steps);
    const Entries near = entries_of(slice, slice.far_steps, steps);
    const double b = stores ? warp::load(task.unknowns.b + row) : 0;
    prefetch_rest(slice);
    double sum = slice.far_steps > 0 ? far_sum(far) : 0;
    for (int step = batch; step < slice.far_steps; step += batch)
      sum += far_sum(entries_of(slice, step, slice.far_steps));
    sum = task.factor * b - sum;

    if (const int before = slice.group - 1; before >= 0)
      warp::await_phase(barriers + before % sweeps::barriers_of_tile,
                        before / sweeps::barriers_of_tile);
    sum -= near_sum(near, ring);
    for (int step = slice.far_steps + batch; step < steps; step += batch)
      sum -= near_sum(entries_of(slice, step, steps), ring);
    for (int bit = 0; bit < slice.lane_bits; ++bit) sum += warp::shuffle(sum, lane ^ 1 << bit);
    if (stores) ring[place % sweeps::ring_size] = sum;
    warp::arrive(own_barrier, slice.arrivals);
    if (stores) warp::publish(task.unknowns.x + row, sweeps::as_result(sum));
  }

  static constexpr int slice_words = sizeof(sweeps::Slice) / sizeof(std::int32_t);
  using SliceWords = Array<std::int32_t, slice_words>;

  /// A slice is loaded one turn early. Spread over the lanes, it takes a single register meanwhile.
  SPTC_WARP std::int32_t word_of(std::uint32_t slice, std::uint32_t end) const {
    if (slice >= end) return 0;
    return warp::read<std::int32_t>(reinterpret_cast<const std::int32_t*>(task.slices + slice) +
                                    warp::lane() % slice_words);
  }

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    SubstitutionKernel own = *this;
    own.task.unknowns = task.unknowns.for_block(block);
    own.solve_tile(shared);
  }

  SPTC_WARP void solve_tile(void* shared) const {
    std::uint64_t* barriers = static_cast<std::uint64_t*>(shared) + 1;
    if (warp::thread() < sweeps::barriers_of_tile)
      warp::set_barrier(barriers + warp::thread(), sweeps::warps_of_tile);
    const std::uint32_t tile = ticket_of_block(task.unknowns.ticket, shared);
    const auto end = static_cast<std::uint32_t>(task.first_slices[tile + 1]);
    auto next =
        static_cast<std::uint32_t>(task.first_slices[tile]) + warp::thread() / mma::warp_size;
    for (std::int32_t word = word_of(next, end); next < end;) {
      SliceWords words;
      SPTC_UNROLL
      for (int k = 0; k < slice_words; ++k) words[k] = warp::shuffle(word, k);
      next += sweeps::warps_of_tile;
      word = word_of(next, end);
      solve(bit_cast<sweeps::Slice>(words), barriers,
            static_cast<double*>(shared) + 1 + sweeps::barriers_of_tile);
    }
  }
};

/// A lane holds an entry of the row, and a long row is done 32 entries at a time. It finds its
/// places in several of the rows above before it waits for any.
struct EliminationKernel {
  static constexpr int threads = 256;
  static constexpr int blocks = 4;
  static constexpr int batch = 6;
  sweeps::Elimination task;

  /// Among the factors. A negative one stands for a zero.
  using Places = Array<std::int64_t, batch>;

  /// Where the rows that the entries from `first` name have this column, at or after their pivots.
  SPTC_WARP Places meetings(std::int64_t first, int count, std::int64_t column) const {
    const Pattern& a = task.a.pattern;
    Places places;
    SPTC_UNROLL
    for (int k = 0; k < batch; ++k) {
      places[k] = -1;
      if (k >= count) continue;
      const std::int64_t above = a.indices[first + k];
      const std::int64_t begin = a.offsets[above];
      const std::int64_t length = a.offsets[above + 1] - begin;
      const std::int64_t place =
          column >= above ? first_not_below(Tail{a.indices, begin}, length, column) : length;
      if (place < length && a.indices[begin + place] == column) places[k] = begin + place;
    }
    return places;
  }

  SPTC_WARP Array<double, batch> await_all(const Places& places) const {
    Array<double, batch> found;
    SPTC_UNROLL
    for (int k = 0; k < batch; ++k) found[k] = places[k] >= 0 ? sweeps::awaited_value() : 0;
    while (true) {
      bool waits = false;
      SPTC_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (is_awaited(found[k])) found[k] = warp::poll(task.factors + places[k]);
      }
      SPTC_UNROLL
      for (int k = 0; k < batch; ++k) waits |= is_awaited(found[k]);
      if (warp::ballot(waits) == 0) return found;
      warp::pause();
    }
  }

  SPTC_WARP void operator()(std::uint32_t /*block*/, void* shared) const {
    const Pattern& a = task.a.pattern;
    const std::int64_t turn =
        std::int64_t{ticket_of_block(task.ticket, shared)} * (threads / mma::warp_size) +
        warp::thread() / mma::warp_size;
    if (turn >= a.rows) return;
    const std::int64_t row = task.rows[turn];
    const std::int64_t begin = a.offsets[row];
    const std::int64_t end = a.offsets[row + 1];
    std::int64_t lower_end = begin;
    for (std::int64_t base = begin; base < end; base += mma::warp_size) {
      const std::int64_t own = base + warp::lane();
      const std::int64_t column = own < end ? a.indices[own] : -1;
      double value = own < end ? task.a.values[own] + (column == row ? task.shift : 0) : 0;
      lower_end += warp::count_bits(warp::ballot(own < end && column < row));
      for (std::int64_t first = begin; first < lower_end; first += batch) {
        const auto count = static_cast<int>(smaller<std::int64_t>(lower_end - first, batch));
        const Places places = meetings(first, count, column);
        const Array<double, batch> met = await_all(places);
        SPTC_UNROLL
        for (int k = 0; k < batch; ++k) {
          if (k >= count) continue;
          // The lane with this entry has met the pivot, and the later ones what lies beside it.
          const std::int64_t e = first + k;
          if (own == e && value != 0) value /= met[k];
          const double multiplier = e >= base ? warp::shuffle(value, static_cast<int>(e - base))
                                              : warp::poll(task.factors + e);
          if (places[k] >= 0 && own != e && multiplier != 0) value -= multiplier * met[k];
        }
      }
      if (own < end)
        warp::publish(task.factors + own,
                      sweeps::as_result(column == row ? task.mended(value) : value));
      warp::sync_warp();
    }
  }
};

void run_sweep_task(void* stream, const sweeps::Levelling& task) {
  const auto blocks = divide_up<std::int64_t>(task.triangle.pattern.rows, LevelKernel::threads);
  if (blocks > 0)
    warp::launch_blocks(stream, static_cast<std::uint32_t>(blocks), 8, LevelKernel{task});
}

void run_sweep_task(void* stream, const sweeps::Substitution& task) {
  if (task.tiles == 0) return;
  with_stored_type(task.values, [&](auto stored) {
    warp::launch_blocks(stream, static_cast<std::uint32_t>(task.tiles * task.unknowns.columns),
                        8 * (1 + sweeps::barriers_of_tile + sweeps::ring_size),
                        SubstitutionKernel<decltype(stored)>{task});
  });
}

void run_sweep_task(void* stream, const sweeps::Elimination& task) {
  const auto blocks =
      divide_up<std::int64_t>(task.a.pattern.rows, EliminationKernel::threads / mma::warp_size);
  if (blocks > 0)
    warp::launch_blocks(stream, static_cast<std::uint32_t>(blocks), 8, EliminationKernel{task});
}

}  // namespace sptc::detail::SPTC_BACKEND
