// What a kernel for Hopper alone may use, in addition to block.hpp. Its source file is compiled for
// sm_90a. A warpgroup is four consecutive warps. Both back ends offer, in the namespace `warp`:
//
//   has_warpgroups                  false if the compiler is too old for the rest
//   sync_warpgroup()                a barrier among the threads of one
//   keep_registers<Count>()         a whole warpgroup gives up those of each thread above that,
//   claim_registers<Count>()        or takes as many as others have given up
//   prepare(mailbox, arrivals)      one thread readies a Mailbox, before a barrier
//   copy_bulk(to, from, bytes, mailbox)
//                                   starts a copy of aligned chunks of 16 bytes to shared memory
//   map_boxes(source, map)          on the host, fills a BoxMap, or returns false
//   copy_box(to, map, corner, mailbox)
//                                   likewise starts to copy a box, with zeros beyond the extents
//   arrive(mailbox, bytes)          counts an arrival, and announces bytes of such copies
//   await(mailbox, round)           a whole warp waits for that round's arrivals and bytes
//   publish()                       comes between a thread's writes to shared memory and the
//                                   barrier after which bulk copies or products touch the same
//   begin_products(sums)            these two enclose a batch of products, during which the sums
//   end_products(sums)              must be left alone; the whole warpgroup must reach each
//   multiply(sums, a, b, metadata)  sums += a * b, with b a SharedFactor and a sparse: in registers
//                                   for N = 32 or 64, and shared, with a selector, for N = 128
//   multiply(shape, sums, a, rows, metadata)
//                                   likewise in f16 or bf16, with a in registers and B in
//                                   `SharedRows`
//   aligned_for_rows(shared)        the first place, from there on, at which those may begin
#pragma once

#include <sptc/mma/block.hpp>
#include <sptc/mma/warpgroup_shapes.hpp>

#ifdef SPTC_COMPILE_FOR_GPU
#include <sptc/mma/gpu_warpgroup.cuh>
#else
#include <sptc/mma/emulated_warpgroup.hpp>
#endif
