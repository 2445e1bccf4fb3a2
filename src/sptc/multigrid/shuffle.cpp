#include <sptc/multigrid/shuffle.hpp>

#include <numeric>
#include <random>

namespace sptc::detail::multigrid {

/// Each place in turn is swapped with a random one, unless that has been drawn before. The numbers
/// are those of drand48, from PETSc's default seed.
std::vector<std::int32_t> shuffled(std::int32_t vertices) {
  std::linear_congruential_engine<std::uint64_t, 0x5DEECE66D, 11, std::uint64_t{1} << 48> random(
      0x12345678330E);
  std::vector<std::int32_t> order(vertices);
  std::vector<bool> is_drawn(vertices);
  std::iota(order.begin(), order.end(), 0);
  for (std::int32_t place = 0; place < vertices; ++place) {
    auto other = static_cast<std::int32_t>(static_cast<double>(random()) * 0x1p-48 * vertices);
    if (other == vertices) other = 0;
    if (other == place || is_drawn[other]) continue;
    is_drawn[other] = true;
    std::swap(order[place], order[other]);
  }
  return order;
}

}  // namespace sptc::detail::multigrid
