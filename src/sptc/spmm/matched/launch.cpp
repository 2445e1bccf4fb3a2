// Tiles of four chunks, with half of their values and the metadata of sparse tensor cores.
#include <sptc/mma/precision.hpp>
#include <sptc/spmm/windows/kernel.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <class InputType>
class SparseTile {
 public:
  using Input = InputType;
  using Shape = mma::Sparse<Input, spmm::tile_slots(Input::packed)>;
  static constexpr int height = 16;
  static constexpr bool sums_without_padding = false;

  struct Header {};
  struct Fragment {
    typename Shape::A values;
    std::uint32_t metadata;
  };

  SPTC_WARP SparseTile(const spmm::Tiles& a, std::int64_t first)
      : values_(static_cast<const typename Shape::A*>(a.values) +
                (first * mma::warp_size + warp::lane())),
        metadata_(a.words + (first * 8 + warp::lane() / 4)) {}

  SPTC_WARP Header header(int /*tile*/) const { return {}; }

  SPTC_WARP Fragment fragment(int tile, Header /*header*/) const {
    return {warp::load_once<8>(warp::advance(values_, tile, 8 * mma::warp_size)),
            warp::load(warp::advance(metadata_, tile, 8 * 4))};
  }

  template <class Sums>
  static SPTC_WARP void multiply(Sums& sums, const Fragment& fragment, const typename Shape::B& b) {
    warp::multiply(Shape{}, sums[0], fragment.values, b, fragment.metadata);
  }

 private:
  const typename Shape::A* values_;
  const std::uint32_t* metadata_;
};

void multiply_matched(void* stream, Precision precision, const spmm::Tiles& a,
                      const spmm::Panel& panel) {
  mma::with_input(precision, [&](auto input) {
    if constexpr (!std::is_same_v<decltype(input), mma::Fp64>)
      launch_windows<SparseTile<decltype(input)>>(stream, a, panel);
  });
}

}  // namespace sptc::detail::SPTC_BACKEND
