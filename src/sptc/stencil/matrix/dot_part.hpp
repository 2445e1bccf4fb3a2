// A thread block's part of x . y, which a product leaves for the conjugate gradient method.
#pragma once

#include <sptc/mma/block.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// All threads call it, each with its own share. It needs a shared number for each warp.
template <int Threads>
SPTC_WARP void leave_dot_part(double dot, double* of_warps, double* part) {
  SPTC_UNROLL
  for (int bit = mma::warp_size / 2; bit > 0; bit /= 2)
    dot += warp::shuffle(dot, warp::lane() ^ bit);
  if (warp::lane() == 0) of_warps[warp::thread() / mma::warp_size] = dot;
  warp::sync_block();
  if (warp::thread() != 0) return;
  for (int w = 1; w < Threads / mma::warp_size; ++w) dot += of_warps[w];
  *part = dot;
}

}  // namespace sptc::detail::SPTC_BACKEND
