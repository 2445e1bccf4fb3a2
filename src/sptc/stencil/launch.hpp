// The stencil kernels, compiled for each back end. A sweep's box is never empty.
#pragma once

#include <sptc/stencil/band/format.hpp>
#include <sptc/stencil/direct/blocking.hpp>
#include <sptc/stencil/direct/pipeline.hpp>
#include <sptc/stencil/direct/points.hpp>
#include <sptc/stencil/warpgroup/marches.hpp>
#include <sptc/stencil/warpgroup/tiles.hpp>

#define SPTC_DECLARE_STENCIL_KERNELS(backend)                                                      \
  namespace sptc::detail::backend {                                                                \
  void run_resident(void* stream, const stencil::Sweep& sweep, const stencil::band::Band& band);   \
  void run_band(void* stream, const stencil::Sweep& sweep, const stencil::band::Band& band);       \
  bool has_warpgroup_kernels();                                                                    \
  void run_marching_groups(void* stream, const stencil::Sweep& sweep,                              \
                           const stencil::band::Band& band, const stencil::warpgroup::Rows& rows); \
  void run_tiled_groups(void* stream, const stencil::Sweep& sweep,                                 \
                        const stencil::warpgroup::Tables& tables);                                 \
  void run_pattern(void* stream, const stencil::Sweep& sweep, int pattern,                         \
                   const std::vector<stencil::Term>& terms);                                       \
  void run_gather(void* stream, const stencil::Sweep& sweep, const stencil::TermTable& table);     \
  void run_blocked(void* stream, const stencil::Blocking& blocking);                               \
  void run_pipelined(void* stream, const stencil::Pipeline& pipeline);                             \
  void run_points(void* stream, const stencil::PointSweep& sweep);                                 \
  }

SPTC_DECLARE_STENCIL_KERNELS(gpu)
SPTC_DECLARE_STENCIL_KERNELS(emulated)
#undef SPTC_DECLARE_STENCIL_KERNELS
