// Full tiles, zeros included, in the order in which lanes read them.
#include <sptc/mma/precision.hpp>
#include <sptc/spmm/windows/kernel.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <class InputType, int Height>
class FullTile {
 public:
  using Input = InputType;
  using Shape = DenseShape<Input>;
  static constexpr int height = Height;
  static constexpr bool sums_without_padding = false;
  static constexpr int bands = Height / 16;

  struct Header {};
  using Fragment = std::conditional_t<Height == 8, typename Shape::B,
                                      Array<typename Shape::A, larger(bands, 1)>>;

  SPTC_WARP FullTile(const spmm::Tiles& a, std::int64_t first)
      : values_(static_cast<const char*>(a.values) + first * tile_bytes + warp::lane() * piece) {}

  SPTC_WARP Header header(int /*tile*/) const { return {}; }

  SPTC_WARP Fragment fragment(int tile, Header /*header*/) const {
    const char* first = warp::advance(values_, tile, tile_bytes);
    Array<decltype(warp::load_once<piece>(first)), sizeof(Fragment) / piece> pieces{};
    SPTC_UNROLL
    for (int i = 0; i < static_cast<int>(sizeof(Fragment)) / piece; ++i)
      pieces[i] = warp::load_once<piece>(first + i * piece * mma::warp_size);
    return bit_cast<Fragment>(pieces);
  }

  template <class Sums>
  static SPTC_WARP void multiply(Sums& sums, const Fragment& fragment, const typename Shape::B& b) {
    SPTC_UNROLL
    for (int band = 0; band < bands; ++band) multiply_dense<Input>(sums[band], fragment[band], b);
  }

 private:
  static constexpr int tile_bytes = sizeof(Fragment) * mma::warp_size;
  static constexpr int piece = smaller<int>(sizeof(Fragment), spmm::run_bytes);

  const char* values_;
};

void multiply_tiles(void* stream, Precision precision, const spmm::Tiles& a,
                    const spmm::Panel& panel) {
  mma::with_input(precision, [&](auto input) {
    using Input = decltype(input);
    if (a.schedule.height == 8) return launch_windows<FullTile<Input, 8>>(stream, a, panel);
    if (a.schedule.height == 16) return launch_windows<FullTile<Input, 16>>(stream, a, panel);
    launch_windows<FullTile<Input, 64>>(stream, a, panel);
  });
}

}  // namespace sptc::detail::SPTC_BACKEND
