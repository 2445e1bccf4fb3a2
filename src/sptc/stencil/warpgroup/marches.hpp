// How the blocks of Hopper's marching kernel share out a plane, and what they know of the stencil.
#pragma once

#include <optional>

#include <sptc/stencil/warpgroup/format.hpp>

namespace sptc::detail::stencil::warpgroup {

constexpr int slot_rows = mma::warpgroup_warps;

/// A plane's band, as the kernel takes it into registers.
struct Rows {
  int lead;
  int sum_exponent;  ///< the magnitudes of the weights add up to less than this power of two
  bool split;
  bool doubled = false;             ///< whether every slot meets low parts too, or shifted slices
  bool large = false;               ///< whether the band has a shifted pass, or the greatest lead
  Array<int, 2> pass{-1, -1};       ///< by `shifted`: its number, or -1
  std::uint32_t shifted_slots = 0;  ///< those of a step that meet the shifted pass

  int products() const;  ///< for one step
};

/// Nothing if no marching kernel serves.
std::optional<Rows> find_rows(const std::vector<Term>& terms, band::MmaKind mma_kind,
                              Storage storage, int dimensions);

/// The results in a row of a block.
constexpr int march_width(int element_bytes, bool large) {
  return element_bytes == 2 && !large ? 1024 : 512;
}

/// The slots of a step.
SPTC_HOST_DEVICE constexpr int reach_of(int lead) {
  return larger(divide_up(2 * lead + slot_rows, int{slot_rows}), 2);
}

/// One launch.
struct March {
  band::Band band;
  Rows rows;
  int strips;
  int steps;   ///< of a whole strip
  int length;  ///< the steps of a block
  int reach;
  int ahead;  ///< the slots whose rows may be on their way: 4 or 8
  bool skewed;
  bool factors;
  bool plain;   ///< whether y is just alpha S x
  float alpha;  ///< for the sums of halves
  /// The sums of floats are those of weights whose magnitudes add up to 1 at most, so that they
  /// cannot overflow. Those are the stored weights times 2^-headroom.
  int headroom;
  Array<float, 2> outward;

  std::uint32_t blocks() const {
    return static_cast<std::uint32_t>(strips) * divide_up(steps, length);
  }
};

March plan_march(const Sweep& sweep, const band::Band& band, const Rows& rows, int resident_blocks);

}  // namespace sptc::detail::stencil::warpgroup
