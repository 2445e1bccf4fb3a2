#include "on_any_shape.hpp"

#include <sptc/mma/precision.hpp>
#include <sptc/spmv/strips/kernel.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// Falls back to m8n8k4 where there is no other shape.
template <int K>
using Fp64Shape = std::conditional_t<warp::has_wide_fp64, mma::Dense<mma::Fp64, 16, K>,
                                     mma::Dense<mma::Fp64, 8, 4>>;
template <int K>
struct WideFp64 : TensorSums<Fp64Shape<K>, Fp64Shape<K>> {};

template <class... Sums>
void launch_one_of(int variant, const strips::Arguments<double>& arguments) {
  int i = 0;
  ((i++ == variant ? launch_strips<Sums, strips::max_height>(nullptr, arguments) : void()), ...);
}

void run_variant(Precision precision, int variant, const strips::Arguments<double>& arguments) {
  mma::with_input(precision, [&](auto input) {
    using Input = decltype(input);
    if constexpr (std::is_same_v<Input, mma::Fp64>) {
      launch_one_of<WideFp64<4>, WideFp64<8>, WideFp64<16>, ScalarSums<Input>>(variant, arguments);
    } else {
      using Narrow = mma::Dense<Input, 16, 4 * Input::packed>;
      using Wide = mma::Dense<Input, 16, 8 * Input::packed>;
      using Sparse = mma::Sparse<Input, 8 * Input::packed>;
      launch_one_of<TensorSums<Narrow, Sparse>, TensorSums<Wide, Narrow>, ScalarSums<Input>>(
          variant, arguments);
    }
  });
}

}  // namespace sptc::detail::SPTC_BACKEND
