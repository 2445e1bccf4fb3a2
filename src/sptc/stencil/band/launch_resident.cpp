// Chooses the band kernel that keeps its weights in registers: there is one for each radius.
#include <sptc/stencil/launch.hpp>

#include <sptc/stencil/band/kernel.hpp>

namespace sptc::detail::SPTC_BACKEND {
namespace {

using stencil::Sweep;
using stencil::band::Band;

/// Blocks of four warps, as many as the registers allow, with stages that fill the shared memory.
template <class T, class Product, int Depth>
constexpr auto resident_tuning_for() {
  constexpr int held = Depth * (4 * Product::pieces + sizeof(typename Product::Sums) / 4);
  constexpr int registers = held + (sizeof(T) == 2 ? 0 : 16 * Product::pieces);
  constexpr int rows = sizeof(T) == 8 ? 1 : 2;
  if constexpr (registers <= 8) {
    return BandTuning<4, 6, 2, (8 << 10), rows>{};
  } else if constexpr (registers <= 56) {
    return BandTuning<4, 4, 2, (16 << 10), rows>{};
  } else if constexpr (sizeof(T) == 2) {
    return BandTuning<4, (registers <= 120 ? 3 : 2), 2, (16 << 10), rows>{};
  } else if constexpr (registers <= 176) {
    return BandTuning<4, (registers <= 120 ? 3 : 2), 2, (32 << 10), rows>{};
  } else {
    return BandTuning<4, 2, 2, (44 << 10), rows, 5>{};
  }
}

template <class T, class Product, bool Sparse, Precision Served, int Lead = 0>
void launch(void* stream, const Sweep& sweep, const Band& band) {
  if constexpr (stencil::band::has_resident_kernel(stencil::storage_of<T>, {Sparse, Served},
                                                   Lead)) {
    if (sweep.axis[2].radius == Lead) {
      constexpr int depth = 2 * Lead + 1;
      using Tuning = decltype(resident_tuning_for<T, Product, depth>());
      // Short marches keep neighbouring blocks in step, but each repeats the lead's arithmetic.
      const int planes = larger(Lead * Lead * Lead * Product::pieces, 16);
      return launch_march(stream, BandKernel<T, Product, depth, true, Tuning>{sweep, band}, Lead,
                          planes);
    }
  }
  if constexpr (Lead < Stencil::max_radius)
    launch<T, Product, Sparse, Served, Lead + 1>(stream, sweep, band);
}

template <class T, bool Sparse, bool Split = false>
void launch_f16(void* stream, const Sweep& sweep, const Band& band) {
  launch<T, NarrowProduct<mma::F16, Sparse, Split>, Sparse,
         Split ? Precision::fp32 : Precision::f16>(stream, sweep, band);
}

}  // namespace

void run_resident(void* stream, const Sweep& sweep, const Band& band) {
  switch (sweep.storage) {
    case stencil::Storage::f16:
      if (band.mma_kind.sparse) return launch_f16<Half, true>(stream, sweep, band);
      return launch_f16<Half, false>(stream, sweep, band);
    case stencil::Storage::fp32:
      if (band.mma_kind.precision == Precision::f16)
        return launch_f16<float, true>(stream, sweep, band);
      return launch_f16<float, true, true>(stream, sweep, band);
    case stencil::Storage::fp64:
      return launch<double, Fp64Product<2>, false, Precision::fp64>(stream, sweep, band);
  }
}

}  // namespace sptc::detail::SPTC_BACKEND
