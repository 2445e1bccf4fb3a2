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

/// The columns of one node, in shared memory. The table is twice the list, so it never fills.
struct ColumnSet {
  static constexpr std::uint32_t empty = UINT32_MAX;

  std::uint32_t* size;
  std::uint32_t* list;
  std::uint32_t* table;
  std::uint32_t capacity;

  /// Odd, so that the sets of a warp begin in different banks.
  static SPTC_HOST_DEVICE int words(int capacity) { return 3 * capacity + 1; }

  /// False if there was no room, after which this lane must insert no more.
  SPTC_WARP bool insert(std::uint32_t column) const {
    const std::uint32_t mask = 2 * capacity - 1;
    const std::uint64_t hash = column * 0x9E3779B1U;
    for (auto slot = static_cast<std::uint32_t>(hash * capacity >> 31);; slot = (slot + 1) & mask) {
      std::uint32_t held = *static_cast<volatile std::uint32_t*>(table + slot);
      if (held == empty) held = warp::swap_if_equal(table + slot, empty, column);
      if (held == column) return true;
      if (held != empty) continue;
      const std::uint32_t place = warp::draw(size, 1);
      if (place < capacity) list[place] = column;
      return place < capacity;
    }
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

template <int Block>
struct HashKernel {
  static constexpr int threads = 128;
  static constexpr int blocks = 12;

  spgemm::Symbolic task;

  SPTC_WARP void collect(std::int64_t node, int member, const ColumnSet& set) const {
    const int on_row = task.lanes_on_row;
    const int rows_at_once = task.lanes / on_row;
    const std::int64_t end = task.a.offsets[node * Block + 1];
    for (std::int64_t e = task.a.offsets[node * Block] + member / on_row * Block; e < end;
         e += rows_at_once * Block) {
      const std::int64_t row = task.a.indices[e];
      const std::int64_t last = task.b.offsets[row + 1];
      for (std::int64_t f = task.b.offsets[row] + member % on_row * Block; f < last;
           f += on_row * Block) {
        if (!set.insert(static_cast<std::uint32_t>(task.b.indices[f]) / Block)) return;
      }
    }
  }

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    const int lanes = task.lanes;
    const int group = warp::thread() / lanes;
    const int member = warp::thread() % lanes;
    const std::int64_t item = std::int64_t{block} * (threads / lanes) + group;
    const std::int64_t node = item < task.nodes ? task.node(item) : -1;
    const bool lists = task.offsets != nullptr;
    const bool works = node >= 0 && (!lists || task.counts[node] <= task.capacity);
    auto* words = static_cast<std::uint32_t*>(shared) + group * ColumnSet::words(task.capacity);
    const ColumnSet set{words, words + 1, words + 1 + task.capacity,
                        static_cast<std::uint32_t>(task.capacity)};

    for (int i = member; i < ColumnSet::words(task.capacity); i += lanes)
      words[i] = i == 0 ? 0 : ColumnSet::empty;
    warp::sync_warp();
    if (works) collect(node, member, set);
    warp::sync_warp();
    const std::uint32_t count = *set.size;
    if (!lists) {
      if (works && member == 0)
        task.counts[node] = count <= set.capacity ? static_cast<int>(count) : spgemm::too_many;
      return;
    }
    const std::uint32_t most = warp::warp_max(count);
    std::uint32_t places = 1;
    while (places < most) places *= 2;
    set.sort(places, member, lanes);
    for (std::uint32_t i = member; i < count; i += lanes)
      write_block_column<Block>(task, node, count, i, set.list[i]);
  }
};

/// A thread block takes a node, and goes through the columns a window at a time.
template <int Block>
struct BitmapKernel {
  static constexpr int threads = 256;
  static constexpr int blocks = 4;

  spgemm::Symbolic task;
  int words_of_thread;

  SPTC_WARP void mark(std::int64_t node, std::int64_t first, std::int64_t width,
                      std::uint32_t* bitmap) const {
    const int on_row = task.lanes_on_row;
    const std::int64_t end = task.a.offsets[node * Block + 1];
    for (std::int64_t e = task.a.offsets[node * Block] + warp::thread() / on_row * Block; e < end;
         e += threads / on_row * Block) {
      const std::int64_t row = task.a.indices[e];
      const std::int64_t last = task.b.offsets[row + 1];
      std::int64_t f = task.b.offsets[row];
      if (first > 0) f += first_not_below(Tail{task.b.indices, f}, last - f, first * Block);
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
    const std::int64_t width = 32 * threads * words_of_thread;
    auto* found = static_cast<std::uint32_t*>(shared);
    std::uint32_t* bitmap = found + threads;
    const std::uint32_t* mine = bitmap + thread * words_of_thread;
    std::int64_t total = 0;

    for (std::int64_t first = 0; first * Block < task.b.columns; first += width) {
      for (int w = 0; w < words_of_thread; ++w) bitmap[w * threads + thread] = 0;
      warp::sync_block();
      mark(node, first, width, bitmap);
      warp::sync_block();
      std::uint32_t count = 0;
      for (int w = 0; w < words_of_thread; ++w) count += warp::count_bits(mine[w]);
      found[thread] = count;
      warp::sync_block();
      std::int64_t place = 0;
      for (int other = 0; other < threads; ++other) {
        if (other == thread) place = total;
        total += found[other];
      }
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
                        4 * Kernel::threads * (words + 1), Kernel{task, words});
    return;
  }
  using Kernel = HashKernel<Block>;
  const int groups = Kernel::threads / task.lanes;
  const int bytes = 4 * groups * ColumnSet::words(task.capacity);
  warp::resident_blocks<Kernel>(bytes);
  warp::launch_blocks(stream,
                      static_cast<std::uint32_t>(divide_up<std::int64_t>(task.nodes, groups)),
                      bytes, Kernel{task});
}

void run_symbolic(void* stream, const spgemm::Symbolic& task) {
  if (task.nodes == 0) return;
  (task.block == 3   ? launch_symbolic<3>
   : task.block == 2 ? launch_symbolic<2>
                     : launch_symbolic<1>)(stream, task);
}

}  // namespace sptc::detail::SPTC_BACKEND
