#include "probe.hpp"

#include <sptc/mma/warp.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <class Shape>
struct Probe {
  static constexpr int blocks = 1;
  static constexpr int block_warps = 4;
  LaneOperands<Shape>* lanes;

  SPTC_WARP void operator()(std::uint32_t number, int /*count*/) const {
    LaneOperands<Shape>& mine = lanes[number * mma::warp_size + warp::lane()];
    if constexpr (Shape::sparse) {
      with_selector<0>(mine);
    } else if constexpr (warp::has_wide_fp64 || !needs_sm_90<Shape>) {
      warp::multiply(Shape{}, mine.c, mine.a, mine.b);
    }
  }

  template <int Selector>
  SPTC_WARP void with_selector(LaneOperands<Shape>& mine) const {
    if (mine.selector == Selector) {
      warp::multiply<Selector>(Shape{}, mine.c, mine.a, mine.b, mine.metadata);
    } else if constexpr (Selector + 1 < Shape::selectors) {
      with_selector<Selector + 1>(mine);
    }
  }
};

template <class Input>
struct RoundingProbe {
  static constexpr int blocks = 1;
  static constexpr int block_warps = 4;
  std::uint32_t* words;

  SPTC_WARP void operator()(std::uint32_t number, int /*count*/) const {
    std::uint32_t& word = words[number * mma::warp_size + warp::lane()];
    word = warp::pack<Input>({{bit_cast<float>(word)}});
  }
};

template <class Shape>
void probe(LaneOperands<Shape>* lanes, std::uint32_t warps) {
  warp::launch(nullptr, warps, 1, Probe<Shape>{lanes});
}

template <class Input>
void probe_rounding(std::uint32_t* words, std::uint32_t warps) {
  warp::launch(nullptr, warps, 1, RoundingProbe<Input>{words});
}

using namespace mma;
#define SPTC_INSTANTIATE(...) template void probe(LaneOperands<__VA_ARGS__>*, std::uint32_t);
SPTC_FOR_EACH_SHAPE(SPTC_INSTANTIATE)
template void probe_rounding<Tf32>(std::uint32_t*, std::uint32_t);
template void probe_rounding<F16>(std::uint32_t*, std::uint32_t);
template void probe_rounding<Bf16>(std::uint32_t*, std::uint32_t);

}  // namespace sptc::detail::SPTC_BACKEND
