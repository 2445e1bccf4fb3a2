// Finds the columns of C's nodes: in a hash set that is then sorted, or for long ones in a bitmap.
#include <sptc/core/search.hpp>
#include <sptc/mma/block.hpp>
#include <sptc/spgemm/launch.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// Writes a column of blocks as its scalar columns, in all the rows of a node with `count` blocks.
template <int Block>
SPTC_WARP void write_block_column(const spgemm::Symbolic& task, std::int64_t node,
                                  std::int64_t count, std::int64_t place, std::uint32_t column) {
  std::int32_t* first = task.indices + task.offsets[node * Block] + place * Block;
  SPTC_UNROLL
  for (int i = 0; i < Block * Block; ++i)
    first[i / Block * count * Block + i % Block] =
        static_cast<std::int32_t>(column * Block + i % Block);
}

/// The columns of one node, in shared memory. Its table has at least twice the capacity, so it
/// never fills.
struct ColumnSet {
  static constexpr std::uint32_t empty = UINT32_MAX;

  std::uint32_t* list;
  std::uint32_t* table;
  std::uint32_t capacity;
  std::uint32_t group;  ///< its lanes, as bits
  std::uint32_t size = 0;

  /// A warp waits for its longest probe, so the table is emptier where there is room.
  static SPTC_HOST_DEVICE std::uint32_t slots(std::uint32_t capacity) {
    return capacity * (capacity <= 256 ? 4 : 2);
  }
  /// Odd, so that the sets of a warp begin in different banks.
  static SPTC_HOST_DEVICE int words(int capacity) {
    return static_cast<int>(slots(capacity)) + capacity + 1;
  }

  /// For the whole warp; a lane without a column gives `empty`. None may be given once the size is
  /// above the capacity.
  SPTC_WARP void insert(std::uint32_t column) {
    const std::uint64_t hash = column * 0x9E3779B1U;
    auto slot = static_cast<std::uint32_t>(hash * slots(capacity) >> 32);
    std::uint32_t held = column;
    bool is_pending = column != empty;
    do {
      if (is_pending) {
        held = *static_cast<volatile std::uint32_t*>(table + slot);
        if (held == empty) held = warp::swap_if_equal(table + slot, empty, column);
        is_pending = held != empty && held != column;
        slot = (slot + 1) & (slots(capacity) - 1);
      }
    } while (warp::ballot(is_pending) != 0);
    const std::uint32_t added = warp::ballot(held != column) & group;
    const std::uint32_t place = size + warp::count_bits(added & ((1U << warp::lane()) - 1));
    if (held != column && place < capacity) list[place] = column;
    size += warp::count_bits(added);
  }

  /// Bitonic, on a power of two of places. All lanes of the warp must give the same.
  SPTC_WARP void sort(std::uint32_t places, std::uint32_t member, std::uint32_t lanes) const {
    for (std::uint32_t run = 2; run <= places; run *= 2) {
      for (std::uint32_t gap = run / 2; gap > 0; gap /= 2) {
        for (std::uint32_t pair = member; pair < places / 2; pair += lanes) {
          const std::uint32_t low = 2 * pair - (pair & (gap - 1));
          const std::uint32_t first = list[low];
          const std::uint32_t second = list[low + gap];
          if ((first > second) == ((low & run) == 0)) {
            list[low] = second;
            list[low + gap] = first;
          }
        }
        warp::sync_warp();
      }
    }
  }
};

/// The lanes of a warp keep in step, since they would not meet again after parting in a probe.
template <int Block>
struct HashKernel {
  static constexpr int threads = 128;
  static constexpr int blocks = 12;

  spgemm::Symbolic task;

  /// Over the `length` entries of A from `begin`.
  SPTC_WARP void collect(std::int64_t begin, int length, int member, ColumnSet& set) const {
    const int on_row = task.lanes_on_row;
    const int row_bits = warp::lowest_bit(on_row);
    const int rows_at_once = task.lanes >> row_bits;
    for (int e = (member >> row_bits) * Block;; e += rows_at_once * Block) {
      const bool has_row = e < length && set.size <= set.capacity;
      if (warp::ballot(has_row) == 0) return;
      const std::int64_t row = has_row ? task.a.indices[begin + e] : 0;
      const std::int64_t first = task.b.offsets[row];
      const int entries = has_row ? static_cast<int>(task.b.offsets[row + 1] - first) : 0;
      if ((warp::ballot(entries > task.capacity * Block) & set.group) != 0)
        set.size = set.capacity + 1;
      const auto column_at = [&](int f) {
        return f < entries ? static_cast<std::uint32_t>(task.b.indices[first + f]) / Block
                           : ColumnSet::empty;
      };
      int f = (member & (on_row - 1)) * Block;
      for (std::uint32_t next = column_at(f);;) {
        const std::uint32_t column = set.size <= set.capacity ? next : ColumnSet::empty;
        if (warp::ballot(column != ColumnSet::empty) == 0) break;
        next = column_at(f += on_row * Block);
        set.insert(column);
      }
    }
  }

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    const int lanes = task.lanes;
    const int group = warp::thread() >> warp::lowest_bit(lanes);
    const int member = warp::thread() & (lanes - 1);
    const std::int64_t item = std::int64_t{block} * (threads >> warp::lowest_bit(lanes)) + group;
    const std::int64_t node = item < task.nodes ? task.node(item) : -1;
    const bool lists = task.offsets != nullptr;
    const bool works = node >= 0 && (!lists || task.counts[node] <= task.capacity);
    const std::int64_t stashed = item * task.capacity;
    if (lists && task.stash != nullptr) {
      const int count = works ? task.counts[node] : 0;
      for (int i = member; i < count; i += lanes)
        write_block_column<Block>(task, node, count, i, task.stash[stashed + i]);
      return;
    }
    auto* words = static_cast<std::uint32_t*>(shared) + group * ColumnSet::words(task.capacity);
    ColumnSet set{words, words + task.capacity, static_cast<std::uint32_t>(task.capacity),
                  UINT32_MAX >> (32 - lanes) << (warp::lane() - member)};
    const std::int64_t begin = works ? task.a.offsets[node * Block] : 0;

    for (int i = member; i < ColumnSet::words(task.capacity); i += lanes)
      words[i] = ColumnSet::empty;
    warp::sync_warp();
    collect(begin, works ? static_cast<int>(task.a.offsets[node * Block + 1] - begin) : 0, member,
            set);
    warp::sync_warp();
    const bool fits = set.size <= set.capacity;
    if (!lists && works && member == 0)
      task.counts[node] = fits ? static_cast<int>(set.size) : spgemm::too_many;
    if (!lists && task.stash == nullptr) return;
    const std::uint32_t count = fits ? set.size : 0;
    const std::uint32_t most = warp::warp_max(count);
    std::uint32_t places = 1;
    while (places < most) places *= 2;
    set.sort(places, member, lanes);
    for (std::uint32_t i = member; i < count; i += lanes) {
      if (lists) write_block_column<Block>(task, node, count, i, set.list[i]);
      if (!lists) task.stash[stashed + i] = set.list[i];
    }
  }
};

/// A thread block takes a node, and goes through the columns a window at a time.
template <int Block>
struct BitmapKernel {
  static constexpr int threads = 256;
  static constexpr int blocks = 4;
  static constexpr int warps = threads / mma::warp_size;

  spgemm::Symbolic task;
  int most_words_of_thread;

  /// Of the thread block's values, through a word for each warp.
  static SPTC_WARP std::uint32_t greatest(std::uint32_t own, std::uint32_t* words) {
    const std::uint32_t of_warp = warp::warp_max(own);
    if (warp::lane() == 0) words[warp::thread() / mma::warp_size] = of_warp;
    warp::sync_block();
    const std::uint32_t result = warp::warp_max(words[warp::lane() % warps]);
    warp::sync_block();
    return result;
  }

  /// The sum of the earlier threads' counts. That of all is added to `total`.
  static SPTC_WARP std::int64_t place_of(std::uint32_t count, std::uint32_t* words,
                                         std::int64_t& total) {
    std::uint32_t sum = count;
    for (int gap = 1; gap < mma::warp_size; gap *= 2) {
      const std::uint32_t earlier = warp::shuffle(sum, (warp::lane() - gap) & (mma::warp_size - 1));
      sum += warp::lane() >= gap ? earlier : 0;
    }
    if (warp::lane() == mma::warp_size - 1) words[warp::thread() / mma::warp_size] = sum;
    warp::sync_block();
    std::int64_t place = 0;
    for (int w = 0; w < warps; ++w) {
      if (w == warp::thread() / mma::warp_size) place = total + sum - count;
      total += words[w];
    }
    return place;
  }

  /// The node's first column of blocks, and one past its last.
  SPTC_WARP Array<std::uint32_t, 2> span_of(std::int64_t node, std::uint32_t* words) const {
    std::uint32_t least = UINT32_MAX;
    std::uint32_t end = 0;
    for (std::int64_t e = task.a.offsets[node * Block] + warp::thread() * Block;
         e < task.a.offsets[node * Block + 1]; e += threads * Block) {
      const std::int64_t first = task.b.offsets[task.a.indices[e]];
      const std::int64_t last = task.b.offsets[task.a.indices[e] + 1] - 1;
      if (last < first) continue;
      least = smaller(least, static_cast<std::uint32_t>(task.b.indices[first]) / Block);
      end = larger(end, static_cast<std::uint32_t>(task.b.indices[last]) / Block + 1);
    }
    least = ~greatest(~least, words);
    return {{least, greatest(end, words)}};
  }

  SPTC_WARP void mark(std::int64_t node, std::int64_t first, std::int64_t width,
                      std::uint32_t* bitmap) const {
    const int on_row = task.lanes_on_row;
    const std::int64_t end = task.a.offsets[node * Block + 1];
    for (std::int64_t e = task.a.offsets[node * Block] + warp::thread() / on_row * Block; e < end;
         e += threads / on_row * Block) {
      const std::int64_t row = task.a.indices[e];
      const std::int64_t last = task.b.offsets[row + 1];
      std::int64_t f = task.b.offsets[row];
      if (f < last && task.b.indices[f] < first * Block)
        f += first_not_below(Tail{task.b.indices, f}, last - f, first * Block);
      for (f += warp::thread() % on_row * Block; f < last; f += on_row * Block) {
        const std::int64_t bit = static_cast<std::uint32_t>(task.b.indices[f]) / Block - first;
        if (bit >= width) break;
        warp::set_bits(bitmap + bit / 32, 1U << bit % 32);
      }
    }
  }

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    const int thread = warp::thread();
    const std::int64_t node = task.node(block);
    auto* words = static_cast<std::uint32_t*>(shared);
    std::uint32_t* bitmap = words + warps;
    const auto span = span_of(node, words);
    const int words_of_thread = static_cast<int>(smaller<std::uint32_t>(
        divide_up<std::uint32_t>(larger(span[0], span[1]) - span[0], 32 * threads) | 1,
        most_words_of_thread));
    const std::int64_t width = 32 * threads * words_of_thread;
    const std::uint32_t* mine = bitmap + thread * words_of_thread;
    std::int64_t total = 0;

    for (std::int64_t first = span[0]; first < span[1]; first += width) {
      for (int w = 0; w < words_of_thread; ++w) bitmap[w * threads + thread] = 0;
      warp::sync_block();
      mark(node, first, width, bitmap);
      warp::sync_block();
      std::uint32_t count = 0;
      for (int w = 0; w < words_of_thread; ++w) count += warp::count_bits(mine[w]);
      std::int64_t place = place_of(count, words, total);
      for (int w = 0; w < words_of_thread && task.offsets != nullptr; ++w) {
        const std::int64_t base = first + 32 * (thread * words_of_thread + w);
        for (std::uint32_t bits = mine[w]; bits != 0; bits &= bits - 1)
          write_block_column<Block>(task, node, task.counts[node], place++,
                                    static_cast<std::uint32_t>(base + warp::lowest_bit(bits)));
      }
      warp::sync_block();
    }
    if (task.offsets == nullptr && thread == 0)
      task.counts[node] = static_cast<std::int32_t>(total);
  }
};

template <int Block>
void launch_symbolic(void* stream, const spgemm::Symbolic& task) {
  if (task.capacity == 0) {
    using Kernel = BitmapKernel<Block>;
    const auto bits = smaller<std::int64_t>(task.b.columns / Block, spgemm::bitmap_bits);
    // Odd, so that the threads' words lie in different banks.
    const int words = divide_up(static_cast<int>(bits), 32 * Kernel::threads) | 1;
    warp::launch_blocks(stream, static_cast<std::uint32_t>(task.nodes),
                        4 * (Kernel::threads * words + Kernel::warps), Kernel{task, words});
    return;
  }
  using Kernel = HashKernel<Block>;
  const int groups = Kernel::threads / task.lanes;
  const bool only_copies = task.offsets != nullptr && task.stash != nullptr;
  const int bytes = only_copies ? 0 : 4 * groups * ColumnSet::words(task.capacity);
  warp::resident_blocks<Kernel>(bytes);
  warp::launch_blocks(stream,
                      static_cast<std::uint32_t>(divide_up<std::int64_t>(task.nodes, groups)),
                      bytes, Kernel{task});
}

void run_product_task(void* stream, const spgemm::Symbolic& task) {
  if (task.nodes == 0) return;
  (task.block == 3   ? launch_symbolic<3>
   : task.block == 2 ? launch_symbolic<2>
                     : launch_symbolic<1>)(stream, task);
}

}  // namespace sptc::detail::SPTC_BACKEND
