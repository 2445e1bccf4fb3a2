// Tiles that store only the registers of A that hold an entry. A lane finds its own by counting the
// bits of a mask, so a tile is expanded without shared memory.
#include <sptc/mma/precision.hpp>
#include <sptc/spmm/windows/kernel.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <class InputType>
class CompactTile {
 public:
  using Input = InputType;
  using Shape = DenseShape<Input>;
  static constexpr int height = 16;
  /// `auto` takes it at the default precision, where a result must be finite if that of CSR is.
  static constexpr bool sums_without_padding = std::is_same_v<Input, mma::Fp64>;

  using Header = Array<std::uint32_t, 4>;
  using Fragment = typename Shape::A;

  SPTC_WARP CompactTile(const spmm::Tiles& a, std::int64_t first)
      : masks_(reinterpret_cast<const Header*>(a.words) + first),
        values_(static_cast<const Register*>(a.values) + warp::load(a.value_starts + first)) {}

  SPTC_WARP Header header(int tile) const { return warp::load(warp::advance(masks_, tile)); }

  SPTC_WARP Fragment fragment(int /*tile*/, const Header& masks) {
    const std::uint32_t own = 1U << warp::lane();
    Fragment registers{};
    std::uint32_t before = 0;
    SPTC_UNROLL
    for (int r = 0; r < 4; ++r) {
      const Register* address =
          warp::advance(values_, before + warp::count_bits(masks[r] & (own - 1)));
      if ((masks[r] & own) != 0) registers[r] = warp::load(address);
      before += warp::count_bits(masks[r]);
    }
    values_ += before;
    return registers;
  }

  template <class Sums>
  static SPTC_WARP void multiply(Sums& sums, const Fragment& fragment, const typename Shape::B& b) {
    multiply_dense<Input>(sums[0], fragment, b);
  }

  template <class Column>
  static SPTC_WARP double sum_of_row(const spmm::Tiles& a, const spmm::Segment& segment, int row,
                                     const Column& x) {
    constexpr int slots = spmm::tile_slots(1);
    const auto first = static_cast<std::int64_t>(segment.first);
    double sum = 0;
    SPTC_NO_UNROLL
    for (std::int64_t slot = first * slots; slot < (first + segment.count) * slots; ++slot) {
      const spmm::FragmentSlot at = spmm::fragment_slot(row, static_cast<int>(slot % slots), 1);
      const std::uint32_t* masks = a.words + slot / slots * 4;
      if (!spmm::is_stored(masks, at)) continue;
      const std::int64_t place = a.value_starts[slot / slots] + spmm::stored_before(masks, at);
      sum += static_cast<const double*>(a.values)[place] * x(a.columns[spmm::listed(slot, 1)])[0];
    }
    return sum;
  }

 private:
  using Register = typename Input::Register;

  const Header* masks_;
  const Register* values_;
};

void multiply_condensed(void* stream, Precision precision, const spmm::Tiles& a,
                        const spmm::Panel& panel) {
  mma::with_input(precision, [&](auto input) {
    launch_windows<CompactTile<decltype(input)>>(stream, a, panel);
  });
}

}  // namespace sptc::detail::SPTC_BACKEND
