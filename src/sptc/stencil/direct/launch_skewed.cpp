// Chooses the kernel of `direct` for rows that are not aligned.
#include <sptc/stencil/direct/skewed.hpp>
#include <sptc/stencil/direct/tuning.hpp>

namespace sptc::detail::SPTC_BACKEND {
namespace {

/// At radius 1 it is the best in f16 too.
constexpr int shortest_march = 8;

/// In f16 the instructions for each plane count, so a thread has more results where it has room.
template <class T, int Number, bool Factors>
constexpr auto skewed_tuning_for() {
  constexpr stencil::Pattern pattern = stencil::patterns[Number];
  if constexpr (sizeof(T) == 2 && pattern.dimensions == 3 && pattern.radius == 1) {
    return DirectTuning<32, 4, 8, 2, 4, 4, 1>{};
  } else if constexpr (sizeof(T) == 2 && pattern.dimensions == 2 && pattern.radius > 1 &&
                       pattern.radius <= 4) {
    return DirectTuning<64, 1, 8, 1, 8, 3, 8>{};
  } else if constexpr (sizeof(T) == 8 && pattern.dimensions == 3 && pattern.radius == 8 &&
                       !Factors) {
    // With two results, it would spill its sums.
    return DirectTuning<32, 8, 1, 1, 2, 3, 1>{};
  } else {
    return tuning_for<T, Number, Factors>();
  }
}

template <class T, int Number, bool Factors>
bool launch_if_served(void* stream, const stencil::Sweep& sweep,
                      const std::vector<stencil::Term>& terms) {
  auto kernel = make_kernel<SkewedKernel, T, Number, Factors,
                            decltype(skewed_tuning_for<T, Number, Factors>())>(sweep, terms);
  if (!kernel.serves()) return false;
  constexpr stencil::Pattern pattern = stencil::patterns[Number];
  kernel.launch(stream, pattern.radius == 1 ? shortest_march : march_length<T>(pattern));
  return true;
}

template <class T, int Number = 0>
bool launch_skewed(void* stream, const stencil::Sweep& sweep, int number,
                   const std::vector<stencil::Term>& terms) {
  constexpr stencil::Pattern pattern = stencil::patterns[Number];
  // The largest boxes spend next to all of their time on their sums.
  if constexpr (pattern.dimensions > 1 && pattern.size() < 300) {
    if (number == Number) {
      if (rows_are_aligned(sweep, decltype(tuning_for<T, Number, false>())::run)) return false;
      if constexpr (pattern.star && sizeof(T) > 2) {
        if (wants_whole_step<T>(sweep) && launch_if_served<T, Number, true>(stream, sweep, terms))
          return true;
      }
      return launch_if_served<T, Number, false>(stream, sweep, terms);
    }
  }
  if constexpr (Number + 1 < std::size(stencil::patterns))
    return launch_skewed<T, Number + 1>(stream, sweep, number, terms);
  return false;
}

}  // namespace

bool run_skewed_pattern(void* stream, const stencil::Sweep& sweep, int pattern,
                        const std::vector<stencil::Term>& terms) {
  bool has_run = false;
  stencil::with_storage(sweep.storage, [&](auto value) {
    has_run = launch_skewed<decltype(value)>(stream, sweep, pattern, terms);
  });
  return has_run;
}

}  // namespace sptc::detail::SPTC_BACKEND
