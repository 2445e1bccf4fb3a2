// The emulator's back end of warpgroup.hpp. A bulk copy leaves NaN at its target until its round is
// waited for.
#pragma once

#include <array>
#include <map>

#include <sptc/mma/emulated_block.hpp>
#include <sptc/mma/warpgroup_shapes.hpp>

namespace sptc::detail::mma::emulated {

constexpr bool has_warpgroups = true;

/// Lets the other warps run until they have made the condition true.
template <class Condition>
void pause_until(const Condition& condition) {
  constexpr int patience = 10000;
  for (int turn = 0; ballot(condition()) == 0; ++turn) {
    if (turn == patience) throw std::logic_error("sptc emulator: a warp waits for ever");
    pause();
  }
}

inline void sync_warpgroup() {
  thread_local std::array<std::uint64_t, 8> counts{};
  std::uint64_t& count = counts.at(thread() / warpgroup_size);
  const std::uint64_t full = (count++ / warpgroup_size + 1) * warpgroup_size;
  pause_until([&] { return count >= full; });
}

template <int Count>
void keep_registers() {}
template <int Count>
void claim_registers() {}
inline void publish() {}

struct Deliveries {
  int arrivals;
  int round = 0;
  int arrived = 0;
  int bytes_due = 0;
  std::vector<Copy> pending{};
};

inline thread_local std::map<const Mailbox*, Deliveries> mailboxes;

inline void prepare(Mailbox* mailbox, int arrivals) {
  require_alignment(mailbox, sizeof(Mailbox));
  mailboxes.insert_or_assign(mailbox, Deliveries{arrivals});
}

inline void copy_bulk(void* to, const void* from, int bytes, Mailbox* mailbox) {
  require_alignment(to, 16);
  require_alignment(from, 16);
  if (bytes <= 0 || bytes % 16 != 0) throw std::logic_error("sptc emulator: a ragged bulk copy");
  std::memset(to, poison, bytes);
  Deliveries& deliveries = mailboxes.at(mailbox);
  deliveries.pending.push_back({to, from, bytes, deliveries.round});
  deliveries.bytes_due -= bytes;
}

using BoxMap = BoxSource;

inline bool map_boxes(const BoxSource& source, BoxMap& map) {
  require_alignment(source.origin, 16);
  map = source;
  return source.stride[0] % 16 == 0 && source.stride[1] % 16 == 0;
}

inline void copy_box(void* to, const BoxMap& map, const Array<int, 3>& corner, Mailbox* mailbox) {
  const int size = map.element_bytes;
  const int row_bytes = map.box[0] * size;
  require_alignment(to, 16);
  if (corner[0] * size % 16 != 0) throw std::logic_error("sptc emulator: a misaligned box");
  const int begin = larger(corner[0], 0);
  const int count = smaller(corner[0] + map.box[0], map.extent[0]) - begin;
  Deliveries& deliveries = mailboxes.at(mailbox);
  char* row = static_cast<char*>(to);
  for (int z = corner[2]; z < corner[2] + map.box[2]; ++z) {
    for (int y = corner[1]; y < corner[1] + map.box[1]; ++y, row += row_bytes) {
      std::memset(row, 0, row_bytes);
      deliveries.bytes_due -= row_bytes;
      if (count <= 0 || y < 0 || y >= map.extent[1] || z < 0 || z >= map.extent[2]) continue;
      const std::int64_t offset =
          std::int64_t{begin} * size + y * map.stride[0] + z * map.stride[1];
      const Copy copy{row + std::ptrdiff_t{begin - corner[0]} * size,
                      static_cast<const char*>(map.origin) + offset, count * size,
                      deliveries.round};
      std::memset(copy.to, poison, copy.bytes);
      deliveries.pending.push_back(copy);
    }
  }
}

inline void arrive(Mailbox* mailbox, int bytes) {
  Deliveries& deliveries = mailboxes.at(mailbox);
  deliveries.bytes_due += bytes;
  if (++deliveries.arrived < deliveries.arrivals) return;
  if (deliveries.bytes_due != 0)
    throw std::logic_error("sptc emulator: other bytes were announced than copied");
  deliveries.arrived = 0;
  ++deliveries.round;
}

inline void await(Mailbox* mailbox, int round) {
  Deliveries& deliveries = mailboxes.at(mailbox);
  pause_until([&] { return (deliveries.round - round) % 2 != 0; });
  std::vector<Copy>& pending = deliveries.pending;
  const auto later = std::find_if(pending.begin(), pending.end(),
                                  [&](const Copy& copy) { return copy.group == deliveries.round; });
  std::for_each(pending.begin(), later,
                [](const Copy& copy) { std::memcpy(copy.to, copy.from, copy.bytes); });
  pending.erase(pending.begin(), later);
}

class SharedFactor {
 public:
  SharedFactor(const void* first, int stride)
      : first_(static_cast<const char*>(first)), stride_(stride) {
    require_alignment(first, 16);
  }

  SharedFactor moved(int bytes) const { return {first_ + bytes, stride_}; }
  /// The caller's register from one core of a group of 8 rows or columns.
  std::uint32_t word(int group, int core) const {
    const int byte = group * stride_ + core * core_bytes + 4 * lane();
    return read<std::uint32_t>(first_ + byte);
  }

 private:
  const char* first_;
  int stride_;
};

template <class Sums>
void begin_products(Sums& /*sums*/) {}
template <class Sums>
void end_products(Sums& /*sums*/) {}

/// It rounds as the instructions of single warps do.
template <int Selector = 0, int Count>
void multiply(Array<float, Count>& sums, const Sparse<F16, 32>::A& a, SharedFactor b,
              std::uint32_t metadata, bool replace = false) {
  using Shape = Sparse<F16, 32>;
  if (replace) sums = {};
  auto groups = bit_cast<Array<Shape::C, Count / 4>>(sums);
  for (int g = 0; g < Count / 4; ++g) {
    const Shape::B right{b.word(g, 0), b.word(g, 1), b.word(g, 2), b.word(g, 3)};
    multiply<Selector>(Shape{}, groups[g], a, right, metadata);
  }
  sums = bit_cast<Array<float, Count>>(groups);
}

template <int Selector>
void multiply(WarpgroupSums<16>& sums, SharedFactor a, SharedFactor b, std::uint32_t metadata) {
  const int upper = 2 * (thread() / warp_size % warpgroup_warps);
  const Sparse<F16, 32>::A left{a.word(upper, 0), a.word(upper + 1, 0), a.word(upper, 1),
                                a.word(upper + 1, 1)};
  multiply<Selector>(sums, left, b, metadata);
}

inline void* aligned_for_rows(void* shared) {
  return static_cast<char*>(shared) +
         (0 - reinterpret_cast<std::uintptr_t>(shared)) % shared_rows_alignment;
}

template <class Input, int N>
void multiply(Sparse<Input, 32> shape, WarpgroupSums<N / 8>& sums,
              const typename Sparse<Input, 32>::A& a, const SharedRows<N>& b,
              std::uint32_t metadata) {
  using Shape = Sparse<Input, 32>;
  require_alignment(&b, shared_rows_alignment);
  auto groups = bit_cast<Array<typename Shape::C, N / 8>>(sums);
  for (int g = 0; g < N / 8; ++g) {
    Array<std::uint16_t, Shape::b_elements> right{};
    for (int e = 0; e < Shape::b_elements; ++e) {
      const Position at = Shape::b_position(lane(), e);
      right[e] = read<std::uint16_t>(b.bytes.items + b.offset(at.row, g) +
                                     sizeof(std::uint16_t) * at.column);
    }
    multiply(shape, groups[g], a, bit_cast<typename Shape::B>(right), metadata);
  }
  sums = bit_cast<WarpgroupSums<N / 8>>(groups);
}

}  // namespace sptc::detail::mma::emulated
