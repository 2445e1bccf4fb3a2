#include <sptc/spmv/strips/launch.hpp>

#include <sptc/mma/precision.hpp>
#include <sptc/spmv/strips/kernel.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// The instructions that serve each input type: the widest that a step fills.
template <class Input>
struct DefaultSums
    : TensorSums<mma::Dense<Input, 16, 8 * Input::packed>, mma::Sparse<Input, 16 * Input::packed>,
                 mma::Sparse<Input, 8 * Input::packed>> {};

/// On sm_90 too: the wider shapes are no faster in a product bound by memory, and take more
/// registers.
template <>
struct DefaultSums<mma::Fp64>
    : TensorSums<mma::Dense<mma::Fp64, 8, 4>, mma::Dense<mma::Fp64, 8, 4>> {};

template <class Sums, class Scalar>
void launch_fitting_kernel(void* stream, const strips::Arguments<Scalar>& arguments) {
  if constexpr (Sums::Input::packed == 2) {
    if (arguments.height == 1 && arguments.mostly_single_steps) {
      return launch_strips<Sums, 1, true>(stream, arguments);
    }
  }
  if (arguments.height == 1) {
    launch_strips<Sums, 1>(stream, arguments);
  } else {
    launch_strips<Sums, strips::max_height>(stream, arguments);
  }
}

template <class Scalar>
void run_strips(void* stream, Precision precision, strips::Units units,
                const strips::Arguments<Scalar>& arguments) {
  mma::with_input(precision, [&](auto input) {
    if (units == strips::Units::tensor) {
      launch_fitting_kernel<DefaultSums<decltype(input)>>(stream, arguments);
    } else {
      launch_fitting_kernel<ScalarSums<decltype(input)>>(stream, arguments);
    }
  });
}

template void run_strips(void*, Precision, strips::Units, const strips::Arguments<float>&);
template void run_strips(void*, Precision, strips::Units, const strips::Arguments<double>&);

}  // namespace sptc::detail::SPTC_BACKEND
