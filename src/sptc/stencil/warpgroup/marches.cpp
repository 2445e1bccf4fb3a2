#include <sptc/stencil/warpgroup/marches.hpp>

#include <algorithm>
#include <bitset>
#include <cmath>

#include <sptc/stencil/terms.hpp>

namespace sptc::detail::stencil::warpgroup {
namespace {

/// Such that the blocks fill whole waves.
int steps_of_march(int strips, int steps, int resident_blocks) {
  constexpr int steps_to_start = 8;
  constexpr int most_waves = 16;
  int best = steps;
  const auto time = [&](int length) {
    const std::int64_t blocks = std::int64_t{strips} * divide_up(steps, length);
    return divide_up<std::int64_t>(blocks, resident_blocks) * (length + steps_to_start);
  };
  for (int waves = 1; waves <= most_waves; ++waves) {
    const int length = divide_up(steps, std::max(waves * resident_blocks / strips, 1));
    if (time(length) < time(best)) best = length;
  }
  return best;
}

}  // namespace

int Rows::products() const {
  const auto shifted = static_cast<int>(std::bitset<32>(shifted_slots).count());
  return (split ? 3 : 1) * (2 * lead + (1 + shifted) * mma::warpgroup_warps);
}

std::optional<Rows> find_rows(const std::vector<Term>& terms, band::MmaKind mma_kind,
                              Storage storage, int dimensions) {
  if (!is_served(mma_kind, storage) || dimensions != 2 || terms.empty()) return {};
  double sum = 0;
  for (const Term& term : terms) sum += std::fabs(term.weight);
  const int exponent = std::isfinite(sum) && sum > 0 ? std::ilogb(sum) + 1 : 0;
  Rows rows{radii_of(terms)[2], exponent, mma_kind.precision == Precision::fp32};
  int number = 0;
  for (const Span& span : find_spans(terms)) {
    rows.pass[span.pass.shifted] = number++;
    if (span.pass.shifted == 0) continue;
    const int last = 2 * rows.lead - span.first + padding;
    for (int row = last + 1 - span.length - padding; row <= last; ++row)
      rows.shifted_slots |= 1U << row / mma::warpgroup_warps;
  }
  rows.large = rows.lead == Stencil::max_radius || rows.pass[1] >= 0;
  const int slots = divide_up(2 * rows.lead + mma::warpgroup_warps, mma::warpgroup_warps);
  rows.doubled = rows.split || rows.shifted_slots + 1 == 1U << slots;
  if (rows.large && storage != Storage::f16) return {};
  return rows;
}

March plan_march(const Sweep& sweep, const band::Band& band, const Rows& rows,
                 int resident_blocks) {
  March march{};
  march.band = band;
  march.rows = rows;
  march.strips = divide_up(sweep.axis[0].extent, march_width(bytes_of(sweep.storage), rows.large));
  march.steps = divide_up(sweep.axis[2].extent, slot_rows);
  march.length = steps_of_march(march.strips, march.steps, resident_blocks);
  march.reach = reach_of(rows.lead);
  march.skewed = common_skew(sweep) != 0;
  const bool half = sweep.storage == Storage::f16;
  // More bytes on their way only slow the memory down, unless the warps have little time to wait.
  march.ahead = (half && !march.skewed && !rows.large ? 1 : 2) * mma::warpgroup_warps;
  march.factors = sweep.has_factors();
  march.plain = !march.factors && sweep.addends == 0;
  march.alpha = static_cast<float>(sweep.alpha * Exponents<double>::power(band.excess));
  // There are fewer than 2^8 stored weights, each below 2^(scaled_exponent + 1).
  march.headroom =
      std::clamp(rows.sum_exponent - band.excess, scaled_exponent + 1, scaled_exponent + 9);
  march.outward = outward_factors(band.excess + march.headroom, sweep.alpha);
  return march;
}

}  // namespace sptc::detail::stencil::warpgroup
