// Slices times several vectors, by columns. A lane keeps the sums of a few, and neighbouring blocks
// take the others.
#include <sptc/mma/warp_each.hpp>
#include <sptc/spmv/sliced/kernel.hpp>
#include <sptc/spmv/sliced/launch.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <class Product, int Width>
struct InGroups {
  /// The slices of a block, which share columns of x in L1.
  static constexpr std::uint32_t run = 8;

  Product product;
  std::uint32_t groups;

  SPTC_WARP void operator()(std::uint32_t item) const {
    const std::uint32_t slice = item / run / groups * run + item % run;
    if (slice < product.a.slice_count)
      product(slice, nullptr, static_cast<int>(item / run % groups) * Width);
  }
};

template <class Scalar, int Block, sliced::Columns Kind, int Batch, int Width, int Warps>
void launch_groups(void* stream, const sliced::Arrays& a, const Operands& operands) {
  using Product = SliceProduct<LaneThreads, Scalar, Scalar, Block, Kind, Batch, Width>;
  const auto groups =
      static_cast<std::uint32_t>(divide_up<std::int64_t>(operands.vectors.count, Width));
  const Product product{a, static_cast<const Scalar*>(operands.x), Results<Scalar>(operands),
                        operands.vectors};
  using Work = InGroups<Product, Width>;
  launch_each<Warps>(stream, divide_up(a.slice_count, Work::run) * Work::run * groups,
                     Work{product, groups});
}

template <class Scalar>
void launch_several(void* stream, const sliced::Arrays& a, const Operands& operands) {
  with_shape(a, [&](auto block, auto kind) {
    constexpr int size = decltype(block)::value;
    // As many sums, loads and warps as the registers allow.
    constexpr int width = size == 1 ? 8 : size <= 3 ? 4 : 2;
    launch_groups<Scalar, size, decltype(kind)::value, size == 1 ? 2 : 1, width,
                  size <= 2 ? 24 : 16>(stream, a, operands);
  });
  launch_each(
      stream, static_cast<std::uint32_t>(a.long_count * operands.vectors.count),
      PieceSums<LaneThreads, Scalar>{a, Results<Scalar>(operands), operands.vectors.y.column});
}

void multiply_slices_by_several(void* stream, const sliced::Arrays& arrays,
                                const Operands& operands) {
  const std::int64_t count = operands.vectors.count;
  constexpr int most = sliced::most_vectors;
  for (std::int64_t first = 0; first < count; first += most) {
    const Operands part =
        operands.columns(first, smaller<std::int64_t>(count - first, most), arrays.scalar_bytes);
    (arrays.scalar_bytes == 8 ? launch_several<double> : launch_several<float>)(stream, arrays,
                                                                                part);
  }
}

}  // namespace sptc::detail::SPTC_BACKEND
