// What a kernel whose warps share memory may use, in addition to warp.hpp.
//
// Each of a block's `threads` threads calls the kernel's `SPTC_WARP void operator()(std::uint32_t
// block, void* shared) const`. A multiprocessor is to hold at least `blocks` blocks. Both back ends
// offer, in the namespace `warp`:
//
//   launch_blocks(stream, blocks, shared_bytes, kernel)
//   resident_blocks<Kernel>(shared_bytes)   how many blocks the whole device runs at once
//   most_shared_bytes()             that a block may have on this device
//   thread()                        0 to threads - 1
//   sync_block()                    a barrier, which all threads must reach
//   sync_warp()                     the same among the lanes of a warp
//   draw(word, count)               these three change a shared word atomically: an addition,
//   swap_if_equal(word, old, new)   a compare-and-swap, which like that gives what it held,
//   set_bits(word, bits)            and an or
//   read<V>(from), write(to, v)     one aligned access of 4, 8 or 16 bytes, to any memory
//   reread(from)                    16 shared bytes, which the compiler must not keep in registers
//   copy_async<Bytes>(to, from)     starts such a copy from global to shared memory
//   copy_or_clear(to, from, is_copy)
//                                   the same for 16 bytes, which are zeros unless it is a copy
//   commit_copies()                 closes a group of this thread's copies
//   await_copies<Pending>()         waits for all its groups but the latest `Pending`
#pragma once

#include <sptc/mma/warp.hpp>

#ifdef SPTC_COMPILE_FOR_GPU
#include <sptc/mma/gpu_block.cuh>
#else
#include <sptc/mma/emulated_block.hpp>
#endif
