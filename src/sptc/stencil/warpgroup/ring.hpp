// What the warpgroups of a marching block share. Swapped rows pass through a ring, in *slots* of
// four. *Step* s multiplies the slots from number s on, and gives four rows of results.
#pragma once

#include <sptc/mma/warpgroup.hpp>
#include <sptc/stencil/warpgroup/marches.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <class T, int Width>
struct Ring {
  static constexpr int height = stencil::warpgroup::slot_rows;
  static constexpr int groups = Width / stencil::band::warp_width;  ///< of eight windows, in a row
  static constexpr int inputs = Width + 2 * stencil::band::window_lead;
  static constexpr int slots = 9;
  static constexpr int buffers = 2 * mma::warpgroup_warps;

  /// By slot; high parts and, for floats, low ones; and row.
  Array<Array<Array<Array<char, groups * stencil::warpgroup::unit_bytes>, height>, sizeof(T) / 2>,
        slots>
      swapped;
  /// The chunks of a row are odd in number, so that adjacent rows start in different banks.
  Array<Array<Array<char, inputs * sizeof(T) + 16>, height>, buffers> fetched;
  Array<Array<float, groups>, slots> worth;  ///< for floats, what turns products into sums
  Array<mma::Mailbox, buffers> arrived;
  Array<mma::Mailbox, slots> filled;
  Array<mma::Mailbox, slots> emptied;
};

/// A block's part of the box.
struct Strip {
  int x;
  int z;
  int steps;
};

/// What each warp of a block is told.
class StripWarp {
 public:
  SPTC_WARP StripWarp(const stencil::Sweep& sweep, const stencil::warpgroup::March& march,
                      const Strip& strip, int warp_in_group)
      : sweep_(sweep), march_(march), rows_(march.rows), strip_(strip), warp_(warp_in_group) {}

 protected:
  static constexpr int unit = stencil::warpgroup::unit_bytes;
  static constexpr int height = stencil::warpgroup::slot_rows;

  const stencil::Sweep& sweep_;
  const stencil::warpgroup::March& march_;
  const stencil::warpgroup::Rows& rows_;
  Strip strip_;
  int warp_;
};

}  // namespace sptc::detail::SPTC_BACKEND
