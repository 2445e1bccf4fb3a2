#include <sptc/multigrid/shuffle.hpp>

#include <array>
#include <numeric>
#include <random>
#include <utility>

namespace sptc::detail::multigrid {

/// Each place in turn is swapped with a random one, unless that has been drawn before. The numbers
/// are those of drand48, from PETSc's default seed. The loop has no branch that depends on them,
/// and draws ahead, since a wrong guess or a miss of the cache would cost more than all the rest.
std::vector<std::int32_t> shuffled(std::int32_t vertices) {
  constexpr std::int32_t drawn = INT32_MIN;
  std::linear_congruential_engine<std::uint64_t, 0x5DEECE66D, 11, std::uint64_t{1} << 48> random(
      0x12345678330E);
  std::vector<std::int32_t> order(vertices);
  std::iota(order.begin(), order.end(), 0);
  const auto draw = [&] {
    const auto bits = static_cast<std::int64_t>(random());
    const auto place = static_cast<std::int32_t>(static_cast<double>(bits) * 0x1p-48 * vertices);
    __builtin_prefetch(order.data() + place);
    return place < vertices ? place : 0;
  };
  std::array<std::int32_t, 32> ahead{};
  for (std::int32_t& place : ahead) place = draw();
  for (std::int32_t place = 0; place < vertices; ++place) {
    const std::int32_t other = std::exchange(ahead[place % ahead.size()], draw());
    const std::int32_t here = order[place];
    const std::int32_t there = order[other];
    const std::int32_t swaps = -static_cast<std::int32_t>((other != place) & (there >= 0));
    const std::int32_t difference = (here ^ there) & ~drawn & swaps;
    order[place] = here ^ difference;
    order[other] = (there ^ difference) | (drawn & swaps);
  }
  for (std::int32_t& vertex : order) vertex &= ~drawn;
  return order;
}

}  // namespace sptc::detail::multigrid
