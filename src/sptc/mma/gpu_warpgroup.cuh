// The GPU back end of warpgroup.hpp.
#pragma once

#include <cuda.h>

#include <sptc/mma/gpu_block.cuh>
#include <sptc/mma/warpgroup_shapes.hpp>

namespace sptc::detail::mma::gpu {

#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1205
constexpr bool has_warpgroups = true;

using BoxMap = CUtensorMap;

inline bool map_boxes(const BoxSource& source, BoxMap& map) {
  static const auto encode = [] {
    void* function = nullptr;
    require(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000,
                                             cudaEnableDefault, nullptr));
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
  }();
  const Array<cuuint64_t, 3> extent{static_cast<cuuint64_t>(source.extent[0]),
                                    static_cast<cuuint64_t>(source.extent[1]),
                                    static_cast<cuuint64_t>(source.extent[2])};
  const auto stride = bit_cast<Array<cuuint64_t, 2>>(source.stride);
  const auto box = bit_cast<Array<cuuint32_t, 3>>(source.box);
  const Array<cuuint32_t, 3> steps{1, 1, 1};
  const auto type =
      source.element_bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT32;
  return encode != nullptr &&
         encode(&map, type, 3, const_cast<void*>(source.origin), extent.items, stride.items,
                box.items, steps.items, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}
#else
constexpr bool has_warpgroups = false;

struct BoxMap {};

inline bool map_boxes(const BoxSource& /*source*/, BoxMap& /*map*/) { return false; }
#endif

SPTC_WARP void sync_warpgroup() {
  asm volatile("bar.sync %0, 128;" : : "r"(thread() / warpgroup_size + 1) : "memory");
}

template <int Count>
SPTC_WARP void keep_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" : : "n"(Count));
}

template <int Count>
SPTC_WARP void claim_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" : : "n"(Count));
}

SPTC_WARP void publish() { asm volatile("fence.proxy.async.shared::cta;" : : : "memory"); }

SPTC_WARP void prepare(Mailbox* mailbox, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;"
               :
               : "r"(shared_address(mailbox)), "r"(arrivals)
               : "memory");
  publish();
}

SPTC_WARP void copy_bulk(void* to, const void* from, int bytes, Mailbox* mailbox) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%0], [%1], %2, [%3];"
      :
      : "r"(shared_address(to)), "l"(from), "r"(bytes), "r"(shared_address(mailbox))
      : "memory");
}

/// The map must be among the kernel's parameters.
SPTC_WARP void copy_box(void* to, const BoxMap& map, const Array<int, 3>& corner,
                        Mailbox* mailbox) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%0], [%1, {%2, %3, %4}], [%5];"
      :
      : "r"(shared_address(to)), "l"(&map), "r"(corner[0]), "r"(corner[1]), "r"(corner[2]),
        "r"(shared_address(mailbox))
      : "memory");
}

SPTC_WARP void arrive(Mailbox* mailbox, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
               :
               : "r"(shared_address(mailbox)), "r"(bytes)
               : "memory");
}

SPTC_WARP void await(Mailbox* mailbox, int round) {
  for (std::uint32_t done = 0; done == 0;) {
    asm volatile(
        "{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; "
        "selp.b32 %0, 1, 0, p;}"
        : "=r"(done)
        : "r"(shared_address(mailbox)), "r"(round & 1)
        : "memory");
  }
}

/// A factor in shared memory, as the instruction's descriptor has it.
class SharedFactor {
 public:
  /// `stride` is the bytes from one group of 8 rows or columns to the next.
  SPTC_WARP SharedFactor(const void* first, int stride)
      : low_(shared_address(first) % (1U << 18) / 16 | core_bytes / 16 << 16), high_(stride / 16) {}

  SPTC_WARP SharedFactor moved(int bytes) const {
    SharedFactor other = *this;
    other.low_ += bytes >> 4;
    return other;
  }
  SPTC_WARP std::uint64_t descriptor() const { return std::uint64_t{high_} << 32 | low_; }

 private:
  std::uint32_t low_;
  std::uint32_t high_;
};

SPTC_WARP void* aligned_for_rows(void* shared) {
  return static_cast<char*>(shared) + (0 - shared_address(shared)) % shared_rows_alignment;
}

template <int N>
SPTC_WARP std::uint64_t descriptor_of(const SharedRows<N>& b) {
  constexpr std::uint64_t swizzle = N == 32 ? 2 : 1;
  constexpr std::uint64_t layout = swizzle << 62 |
                                   std::uint64_t{8 * SharedRows<N>::row_bytes / 16} << 32 |
                                   SharedRows<N>::band_bytes / 16 << 16;
  return layout | shared_address(&b) % (1U << 18) / 16;
}

/// Keeps the compiler from moving a use of the sums across this point.
template <int Count>
SPTC_WARP void pin(Array<float, Count>& sums) {
  SPTC_UNROLL
  for (float& sum : sums.items) asm volatile("" : "+f"(sum) : : "memory");
}

template <int Count>
SPTC_WARP void begin_products(Array<float, Count>& sums) {
  pin(sums);
  asm volatile("wgmma.fence.sync.aligned;" : : : "memory");
}

template <int Count>
SPTC_WARP void end_products(Array<float, Count>& sums) {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : : : "memory");
  pin(sums);
}

// clang-format off
#define SPTC_SUMS(i) SPTC_REGS8("+f", (&sums[i])), SPTC_REGS8("+f", (&sums[(i) + 8]))
#define SPTC_FIRST_16 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define SPTC_FIRST_32 SPTC_FIRST_16 \
  ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define SPTC_FIRST_64 SPTC_FIRST_32                                                   \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"

template <int Selector>
SPTC_WARP void multiply(WarpgroupSums<16>& sums, SharedFactor a, SharedFactor b, std::uint32_t metadata) {
  asm volatile(
      "wgmma.mma_async.sp.sync.aligned.m64n128k32.f32.f16.f16 "
      "{" SPTC_FIRST_64 "}, %64, %65, %66, %67, 1, 1, 1, 0, 0;"
      : SPTC_SUMS(0), SPTC_SUMS(16), SPTC_SUMS(32), SPTC_SUMS(48)
      : "l"(a.descriptor()), "l"(b.descriptor()), "r"(metadata), "n"(Selector));
}

/// Metadata is never zero, but the assembler does not know. So it leaves sums that are to be
/// replaced in the same registers, where it would otherwise overlap batches and run out of them.
SPTC_WARP void multiply(WarpgroupSums<4>& sums, const Sparse<F16, 32>::A& a, SharedFactor b,
                        std::uint32_t metadata, bool replace = false) {
  asm volatile(
      "{.reg .pred add; setp.eq.u32 add, %22, 0;"
      "wgmma.mma_async.sp.sync.aligned.m64n32k32.f32.f16.f16 "
      "{" SPTC_FIRST_16 "}, {%16, %17, %18, %19}, %20, %21, 0, add, 1, 1, 0;}"
      : SPTC_SUMS(0)
      : SPTC_REGS4("r", a), "l"(b.descriptor()), "r"(metadata), "r"(replace ? metadata : 0));
}

SPTC_WARP void multiply(WarpgroupSums<8>& sums, const Sparse<F16, 32>::A& a, SharedFactor b,
                        std::uint32_t metadata) {
  asm volatile(
      "wgmma.mma_async.sp.sync.aligned.m64n64k32.f32.f16.f16 "
      "{" SPTC_FIRST_32 "}, {%32, %33, %34, %35}, %36, %37, 0, 1, 1, 1, 0;"
      : SPTC_SUMS(0), SPTC_SUMS(16)
      : SPTC_REGS4("r", a), "l"(b.descriptor()), "r"(metadata));
}

#define SPTC_WITH_ROWS(Input, type, N, operands, ...)                                          \
  SPTC_WARP void multiply(Sparse<Input, 32>, WarpgroupSums<N / 8>& sums,                       \
                          const Sparse<Input, 32>::A& a, const SharedRows<N>& b,               \
                          std::uint32_t metadata) {                                            \
    asm volatile("wgmma.mma_async.sp.sync.aligned.m64n" #N "k32.f32." type "." type " "        \
                 operands ", 0, 1, 1, 1, 1;"                                                   \
                 : __VA_ARGS__ : SPTC_REGS4("r", a), "l"(descriptor_of(b)), "r"(metadata));    \
  }
#define SPTC_WITH_ROWS_OF(Input, type)                                                         \
  SPTC_WITH_ROWS(Input, type, 32, "{" SPTC_FIRST_16 "}, {%16, %17, %18, %19}, %20, %21",       \
                 SPTC_SUMS(0))                                                                 \
  SPTC_WITH_ROWS(Input, type, 64, "{" SPTC_FIRST_32 "}, {%32, %33, %34, %35}, %36, %37",       \
                 SPTC_SUMS(0), SPTC_SUMS(16))                                                  \
  SPTC_WITH_ROWS(Input, type, 128, "{" SPTC_FIRST_64 "}, {%64, %65, %66, %67}, %68, %69",      \
                 SPTC_SUMS(0), SPTC_SUMS(16), SPTC_SUMS(32), SPTC_SUMS(48))

SPTC_WITH_ROWS_OF(F16, "f16")
SPTC_WITH_ROWS_OF(Bf16, "bf16")

#undef SPTC_WITH_ROWS_OF
#undef SPTC_WITH_ROWS
#undef SPTC_FIRST_64
#undef SPTC_FIRST_32
#undef SPTC_FIRST_16
#undef SPTC_SUMS
// clang-format on

}  // namespace sptc::detail::mma::gpu
