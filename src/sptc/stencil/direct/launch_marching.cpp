// Chooses the unrolled kernel of `direct`, and its tile.
#include <sptc/stencil/launch.hpp>

#include <sptc/stencil/direct/marching.hpp>

namespace sptc::detail::SPTC_BACKEND {
namespace {

template <class T, int Dimensions, int Radius>
constexpr auto tuning_for() {
  constexpr bool fp64 = sizeof(T) == 8;
  constexpr int run = fp64 ? 2 : 4;
  if constexpr (Dimensions == 1) {
    return DirectTuning<128, 1, stencil::chunk_bytes / sizeof(T), 1, 6, 3, 4>{};
  } else if constexpr (Dimensions == 2) {
    return DirectTuning<128, 1, run, 1,
                        (Radius <= 2   ? 6
                         : Radius <= 7 ? 4
                                       : 3),
                        3, (sizeof(T) == 2 || Radius > 2 ? 8 : 4)>{};
  } else if constexpr (Radius == 1) {
    return DirectTuning < fp64 ? 64 : 32, fp64 ? 4 : 8, run, 2, 3, 3, 1 > {};
  } else {
    return DirectTuning<32, 8, run, (Radius <= 4 ? 2 : 1), (Radius <= 4 ? 2 : 1), 3, 1>{};
  }
}

template <class T, int Number = 0>
void launch(void* stream, const stencil::Sweep& sweep, int number,
            const std::vector<stencil::Term>& terms) {
  constexpr stencil::Pattern pattern = stencil::patterns[Number];
  if (number == Number) {
    using Tuning = decltype(tuning_for<T, pattern.dimensions, pattern.radius>());
    DirectKernel<T, pattern.dimensions, pattern.radius, pattern.star, Tuning> kernel{sweep};
    for (const auto& [offset, to, from, place, weight] : terms) {
      kernel.weights[pattern.place(offset[0], offset[1], offset[2])] =
          static_cast<stencil::Real<T>>(weight);
    }
    // Short marches keep neighbouring blocks in step, but each repeats the lead's work.
    const int planes = kernel.lead <= 1 ? (sizeof(T) == 2 ? 16 : 8)
                                        : kernel.lead * kernel.lead * (pattern.star ? 3 : 6);
    return launch_march(stream, kernel, kernel.lead, planes);
  }
  if constexpr (Number + 1 < std::size(stencil::patterns))
    launch<T, Number + 1>(stream, sweep, number, terms);
}

}  // namespace

void run_pattern(void* stream, const stencil::Sweep& sweep, int pattern,
                 const std::vector<stencil::Term>& terms) {
  stencil::with_storage(
      sweep.storage, [&](auto value) { launch<decltype(value)>(stream, sweep, pattern, terms); });
}

}  // namespace sptc::detail::SPTC_BACKEND
