// What a tensor-core kernel may use: the one header through which it reaches a GPU or the emulator.
//
// A kernel is a functor in the namespace `SPTC_BACKEND`, whose source file is compiled once for
// each back end. A whole warp calls its `SPTC_WARP void operator()(std::uint32_t first, int count)
// const` for a share of consecutive items. A multiprocessor is to hold `blocks` blocks of
// `block_warps` warps. Both back ends offer, in the namespace `warp`:
//
//   launch(stream, items, largest_share, kernel)
//   lane()                          0 to 31
//   select(condition, yes, no)      a choice that may differ between lanes, without a branch
//   shuffle, ballot, warp_max       exchanges, which all 32 lanes must reach together; warp_sum too
//   multiply(shape, c, a, b)        c += a * b, likewise; a sparse shape also takes metadata
//   load_once, load, prefetch       reads of memory that no kernel writes meanwhile
//   store_once(address, value)      a write of 8 or 16 bytes that the caches need not keep
//   advance(base, index, stride)    the address `index` times `stride` bytes after `base`
//   pack, unpack                    conversion between floats and a register of narrow inputs
//   round_for_tf32(bits)            a float, such that the tensor cores take the nearest tf32
//   lowest_bit(word)                the number of the lowest set bit, or -1
//   count_bits(word)                how many are set
//   join_halves(low, high, half)    a word made of the same 16-bit half of two others
#pragma once

#ifdef SPTC_COMPILE_FOR_GPU
#define SPTC_BACKEND gpu
#define SPTC_WARP __device__ __forceinline__
#include <sptc/mma/gpu_launch.cuh>
#else
#define SPTC_BACKEND emulated
#define SPTC_WARP inline
#include <sptc/mma/emulated.hpp>
#endif

namespace sptc::detail::SPTC_BACKEND {
namespace warp = mma::SPTC_BACKEND;
}
