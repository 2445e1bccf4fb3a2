// Chooses the unrolled kernel of `direct`, and its tile.
#include <sptc/stencil/launch.hpp>

#include <sptc/stencil/direct/marching.hpp>
#include <sptc/stencil/direct/tuning.hpp>

namespace sptc::detail::SPTC_BACKEND {
namespace {

template <class T, int Number, bool Factors>
void launch_pattern(void* stream, const stencil::Sweep& sweep,
                    const std::vector<stencil::Term>& terms) {
  constexpr stencil::Pattern pattern = stencil::patterns[Number];
  const auto start = [&](const auto& kernel) { kernel.launch(stream, march_length<T>(pattern)); };
  if constexpr (Factors && pattern.dimensions == 3 && pattern.radius == 4 && sizeof(T) == 4) {
    // Where rows do not start on cache lines, as with ghosts, tiles side by side share lines. Ones
    // twice as wide gain 3% on an H100, if they fit and leave no more of themselves empty.
    constexpr int line = 128 / sizeof(T);
    const auto wide =
        make_kernel<DirectKernel, T, Number, true, DirectTuning<64, 8, 4, 2, 1, 3, 1>>(sweep,
                                                                                       terms);
    if (sweep.y.stride[1] % line != 0 && sweep.y.stride[1] % wide.run == 0 &&
        divide_up(sweep.axis[0].extent, wide.tile().width / 2) % 2 == 0 &&
        march_bytes(wide) + wide.extra_bytes() <= warp::most_shared_bytes())
      return start(wide);
  }
  start(make_kernel<DirectKernel, T, Number, Factors>(sweep, terms));
}

template <class T, int Number = 0>
void launch(void* stream, const stencil::Sweep& sweep, int number,
            const std::vector<stencil::Term>& terms) {
  constexpr stencil::Pattern pattern = stencil::patterns[Number];
  if constexpr (pattern.star && sizeof(T) > 2) {
    if (number == Number && wants_whole_step<T>(sweep))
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
  if (run_skewed_pattern(stream, sweep, pattern, terms)) return;
  stencil::with_storage(
      sweep.storage, [&](auto value) { launch<decltype(value)>(stream, sweep, pattern, terms); });
}

}  // namespace sptc::detail::SPTC_BACKEND
