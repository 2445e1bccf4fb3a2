// The warps of one warpgroup take turns to fetch four rows of a strip and to fill a slot with them.
#pragma once

#include <sptc/stencil/warpgroup/ring.hpp>
#include <sptc/stencil/warpgroup/strip_fetch.hpp>
#include <sptc/stencil/warpgroup/swap.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <class T, int Width>
class SlotFiller : StripWarp {
 public:
  using Shared = Ring<T, Width>;

  SPTC_WARP SlotFiller(const StripWarp& told, Shared& ring) : StripWarp(told), ring_(ring) {}

  SPTC_WARP void run() const {
    const int count = strip_.steps + march_.reach - 1;
    const int lane = warp::lane();
    const int own = lane / 8;  // the row of a slot that this lane helps to fetch
    const int x = strip_.x - stencil::band::window_lead;
    const auto top = [&](int slot) { return strip_.z - rows_.lead + slot * height; };
    const auto is_inside = [&](int slot) {
      return top(slot) >= 0 && top(slot) + height <= sweep_.axis[2].extent;
    };
    StripFetch<T, inputs> inside(sweep_, x, top(warp_) + own);
    if (scaled && sweep_.axis[0].extent - x < inputs) clear_buffers();
    const int used = smaller(divide_up(sweep_.axis[0].extent - strip_.x, stencil::band::warp_width),
                             int{groups});
    // Each eight lanes read from different banks, and write to different ones.
    const int window = lane % 8;
    const int row = (window / (scaled ? 2 : 4) + own) % height;
    std::uint32_t skews = 0;  // of this lane's fetches, the latest in the lowest four bits
    SPTC_NO_UNROLL
    for (int slot = warp_ - march_.ahead; slot < count; slot += mma::warpgroup_warps) {
      const int buffer = slot & (march_.ahead - 1);
      char* own_row = ring_.fetched[buffer][own].items;
      mma::Mailbox* arrived = &ring_.arrived[buffer];
      if (slot >= 0 && is_inside(slot)) inside.write_fringe(own_row);
      if (const int next = slot + mma::warpgroup_warps; next >= 0 && is_inside(next))
        inside.read_fringe(top(next) + own);
      if (slot >= 0) {
        warp::sync_warp();
        const int skew =
            march_.skewed
                ? warp::shuffle(skews >> (march_.ahead - mma::warpgroup_warps), 8 * row) % 16
                : 0;
        warp::await(arrived, (slot & march_.ahead) == 0 ? 0 : 1);
        if (slot >= slots) warp::await(&ring_.emptied[slot % slots], slot / slots - 1);
        swap_row(slot % slots, ring_.fetched[buffer][row].items, row, window, skew, used);
        warp::publish();
        warp::sync_warp();
        if (lane == 0) warp::arrive(&ring_.filled[slot % slots], 0);
      }
      skews <<= 4;
      const int later = slot + march_.ahead;
      if (window != 0 || later >= count) continue;
      if (__builtin_expect(is_inside(later), 1)) {
        skews |= inside.skew();
        warp::arrive(arrived, inside.start(top(later) + own, own_row, arrived));
      } else {
        const RowFetch<T, inputs> fetch(sweep_, {x, 0, top(later) + own});
        skews |= fetch.skew();
        warp::arrive(arrived, fetch.start(own_row, arrived));
      }
    }
  }

 private:
  static constexpr bool scaled = sizeof(T) > 2;
  static constexpr int groups = Shared::groups;
  static constexpr int slots = Shared::slots;
  static constexpr int inputs = Shared::inputs;

  /// What lies beyond the box must not set a scale.
  SPTC_WARP void clear_buffers() const {
    for (int buffer = warp_; buffer < Shared::buffers; buffer += mma::warpgroup_warps) {
      auto* pieces = reinterpret_cast<stencil::band::Piece*>(&ring_.fetched[buffer]);
      for (unsigned p = warp::lane(); p < sizeof(ring_.fetched[0]) / sizeof(*pieces);
           p += mma::warp_size)
        warp::write(pieces + p, stencil::band::Piece{});
    }
    warp::publish();
    warp::sync_warp();
  }

  /// Floats have a scale for each slot and group of columns.
  SPTC_WARP void swap_row(int slot, const char* from, int row, int window, int skew,
                          int used) const {
    constexpr int batch = scaled ? 1 : 2;
    auto& to = ring_.swapped[slot];
    SPTC_NO_UNROLL
    for (int first = 0; first < used; first += batch) {
      Array<Windows<T, 1>, batch> read;
      SPTC_UNROLL
      for (int g = 0; g < batch; ++g)
        read[g].read(from, 8 * (first + g) + window, march_.skewed, skew);
      if constexpr (scaled) {
        const int excess = Exponents<float>::excess(warp::warp_max(read[0].largest_key()));
        read[0].write(&to[0][row][first * unit], &to[1][row][first * unit], window,
                      Exponents<float>::power(-excess), rows_.split);
        if (warp::lane() == 0)
          ring_.worth[slot][first] =
              Exponents<float>::power(excess) * Exponents<float>::power(-march_.headroom);
      } else {
        SPTC_UNROLL
        for (int g = 0; g < batch; ++g) read[g].write(&to[0][row][(first + g) * unit], window);
      }
    }
  }

  Shared& ring_;
};

}  // namespace sptc::detail::SPTC_BACKEND
