// What a tensor-core kernel may use: the one header through which it reaches a GPU or the emulator.
//
// A kernel is a functor with `SPTC_WARP void operator()(std::int64_t warp) const`, declared in the
// namespace `SPTC_BACKEND`. Its source file is compiled twice, once for each back end. Both offer,
// in `mma::SPTC_BACKEND`:
//
//   launch(stream, warps, kernel)   runs 32 lanes for each warp number
//   lane()                          0 to 31
//   shuffle, ballot, warp_max       exchanges, which all 32 lanes must reach together
//   multiply(shape, c, a, b)        c += a * b, likewise; a sparse shape also takes metadata
//   load_once, load, prefetch       reads of memory that no kernel writes meanwhile
//   pack, unpack                    conversion between floats and a register of narrow inputs
//   lowest_bit(word)                the number of the lowest set bit, or -1
//   join_halves(low, high, half)    a word made of the same 16-bit half of two others
#pragma once

#ifdef SPTC_COMPILE_FOR_GPU
#define SPTC_BACKEND gpu
#define SPTC_WARP __device__ __forceinline__
#include <sptc/mma/gpu.cuh>
#else
#define SPTC_BACKEND emulated
#define SPTC_WARP inline
#include <sptc/mma/emulated.hpp>
#endif

namespace sptc::detail::SPTC_BACKEND {
namespace warp = mma::SPTC_BACKEND;
}
