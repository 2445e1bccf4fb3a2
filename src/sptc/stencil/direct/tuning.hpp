// The tiles of the unrolled kernels of `direct`, and their parameters.
#pragma once

#include <sptc/stencil/direct/sums.hpp>

namespace sptc::detail::SPTC_BACKEND {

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

/// Whether a star takes the kernel with `Factors`. In a volume, that is also the faster for plain
/// addends.
template <class T>
bool wants_whole_step(const stencil::Sweep& sweep) {
  return (sweep.has_factors() || (sweep.dimensions == 3 && sweep.addends > 0)) &&
         WholeStep<T>::of(sweep);
}

template <template <class, int, int, bool, class, bool> class Kernel, class T, int Number,
          bool Factors, class Tuning = decltype(tuning_for<T, Number, Factors>())>
auto make_kernel(const stencil::Sweep& sweep, const std::vector<stencil::Term>& terms) {
  constexpr stencil::Pattern pattern = stencil::patterns[Number];
  Kernel<T, pattern.dimensions, pattern.radius, pattern.star, Tuning, Factors> kernel{sweep};
  // A star's results do not depend on edges and corners, so it may fetch them with the rest.
  if (pattern.star) kernel.sweep.regions = stencil::Sweep::all_regions;
  if constexpr (Factors) kernel.step = WholeStep<T>::of(sweep).value();
  for (const auto& [offset, to, from, place, weight] : terms) {
    kernel.weights[pattern.place(offset[0], offset[1], offset[2])] =
        static_cast<stencil::Real<T>>(weight);
  }
  return kernel;
}

/// Does nothing, and says so, if the rows are aligned or the kernel for other rows cannot serve.
bool run_skewed_pattern(void* stream, const stencil::Sweep& sweep, int pattern,
                        const std::vector<stencil::Term>& terms);

}  // namespace sptc::detail::SPTC_BACKEND
