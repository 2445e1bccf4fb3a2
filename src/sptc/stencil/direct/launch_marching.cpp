// Chooses the unrolled kernel of `direct`, and its tile.
#include <sptc/stencil/launch.hpp>

#include <sptc/stencil/direct/marching.hpp>

namespace sptc::detail::SPTC_BACKEND {
namespace {

template <class T, int Number, bool Factors>
constexpr auto tuning_for() {
  constexpr stencil::Pattern pattern = stencil::patterns[Number];
  constexpr int radius = pattern.radius;
  constexpr int run = sizeof(T) == 8 ? 2 : 4;
  if constexpr (pattern.dimensions == 1) {
    return DirectTuning<128, 1, stencil::chunk_bytes / sizeof(T), 1, 6, 3, 4>{};
  } else if constexpr (pattern.dimensions == 2 && Factors) {
    return DirectTuning<128, 1, run, 1, (radius <= 4 ? 6 : 4), 3, 4>{};
  } else if constexpr (pattern.dimensions == 2) {
    constexpr int blocks = radius <= 2 ? 6 : radius <= 7 ? 4 : 3;
    return DirectTuning<128, 1, run, 1, blocks, 3, (sizeof(T) == 2 || radius > 2 ? 8 : 4)>{};
  } else {
    constexpr int rows = radius <= (pattern.star ? 4 : 2) ? 2 : 1;
    return DirectTuning<32, 8, run, rows, (radius == 1 ? 3 : 2), 3, 1>{};
  }
}

/// Short marches keep neighbouring blocks in step, but each repeats the lead's work.
template <class T>
constexpr int march_length(const stencil::Pattern& pattern) {
  if (pattern.dimensions > 1 && pattern.radius > 1)
    return pattern.radius * pattern.radius * (pattern.star ? 3 : 6);
  return sizeof(T) == 2 ? 16 : 8;
}

template <class T, int Number, bool Factors,
          class Tuning = decltype(tuning_for<T, Number, Factors>())>
auto make_kernel(const stencil::Sweep& sweep, const std::vector<stencil::Term>& terms) {
  constexpr stencil::Pattern pattern = stencil::patterns[Number];
  DirectKernel<T, pattern.dimensions, pattern.radius, pattern.star, Tuning, Factors> kernel{sweep};
  // A star's results do not depend on edges and corners, so it may fetch them with the rest.
  if (pattern.star) kernel.sweep.regions = stencil::Sweep::all_regions;
  if constexpr (Factors) kernel.step = WholeStep<T>::of(sweep).value();
  for (const auto& [offset, to, from, place, weight] : terms) {
    kernel.weights[pattern.place(offset[0], offset[1], offset[2])] =
        static_cast<stencil::Real<T>>(weight);
  }
  return kernel;
}

template <class T, int Number, bool Factors>
void launch_pattern(void* stream, const stencil::Sweep& sweep,
                    const std::vector<stencil::Term>& terms) {
  constexpr stencil::Pattern pattern = stencil::patterns[Number];
  const auto start = [&](const auto& kernel) {
    launch_march(stream, kernel, kernel.lead, march_length<T>(pattern), kernel.extra_bytes());
  };
  if constexpr (Factors && pattern.dimensions == 3 && pattern.radius == 4 && sizeof(T) == 4) {
    // Where rows do not start on cache lines, as with ghosts, tiles side by side share lines. Ones
    // twice as wide gain 3% on an H100, if they fit and leave no more of themselves empty.
    constexpr int line = 128 / sizeof(T);
    const auto wide =
        make_kernel<T, Number, true, DirectTuning<64, 8, 4, 2, 1, 3, 1>>(sweep, terms);
    if (sweep.y.stride[1] % line != 0 && sweep.y.stride[1] % wide.run == 0 &&
        divide_up(sweep.axis[0].extent, wide.tile().width / 2) % 2 == 0 &&
        march_bytes(wide) + wide.extra_bytes() <= warp::most_shared_bytes())
      return start(wide);
  }
  start(make_kernel<T, Number, Factors>(sweep, terms));
}

template <class T, int Number = 0>
void launch(void* stream, const stencil::Sweep& sweep, int number,
            const std::vector<stencil::Term>& terms) {
  constexpr stencil::Pattern pattern = stencil::patterns[Number];
  if constexpr (pattern.star && sizeof(T) > 2) {
    // In a volume, that kernel is also the faster for plain addends.
    const bool wanted = sweep.has_factors() || (pattern.dimensions == 3 && sweep.addends > 0);
    if (number == Number && wanted && WholeStep<T>::of(sweep))
      return launch_pattern<T, Number, true>(stream, sweep, terms);
  }
  if constexpr (pattern.fits(stencil::storage_of<T>)) {
    if (number == Number) return launch_pattern<T, Number, false>(stream, sweep, terms);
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
