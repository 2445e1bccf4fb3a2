// The tensor-core instructions in PTX, one overload of `multiply` for each shape.
//
// Do not clear an accumulator under a run-time condition just before an fp64 m16n8 instruction: the
// assembler of CUDA 13.0 folds the condition into the instruction and picks the wrong registers.
#pragma once

#include <sptc/mma/shapes.hpp>

namespace sptc::detail::mma::gpu {

// clang-format off
#define SPTC_REGS1(kind, f) kind(f[0])
#define SPTC_REGS2(kind, f) kind(f[0]), kind(f[1])
#define SPTC_REGS4(kind, f) SPTC_REGS2(kind, f), kind(f[2]), kind(f[3])
#define SPTC_REGS8(kind, f) SPTC_REGS4(kind, f), kind(f[4]), kind(f[5]), kind(f[6]), kind(f[7])

// Operand lists of the m16n8 shapes, by the number of registers of A and of B.
#define SPTC_OPERANDS_2_1 "{%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3}"
#define SPTC_OPERANDS_2_2 "{%0,%1,%2,%3}, {%4,%5}, {%6,%7}, {%0,%1,%2,%3}, %8, %9"
#define SPTC_OPERANDS_4_2 "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3}"
#define SPTC_OPERANDS_4_4 "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9,%10,%11}, {%0,%1,%2,%3}, %12, %13"
#define SPTC_OPERANDS_8_4 \
  "{%0,%1,%2,%3}, {%4,%5,%6,%7,%8,%9,%10,%11}, {%12,%13,%14,%15}, {%0,%1,%2,%3}"

#define SPTC_DENSE(Input, K, types, sum, reg, na, nb)                                        \
  SPTC_WARP void multiply(Dense<Input, 16, K>, Dense<Input, 16, K>::C& c,                    \
                          const Dense<Input, 16, K>::A& a, const Dense<Input, 16, K>::B& b) { \
    asm volatile("mma.sync.aligned.m16n8k" #K ".row.col." types " "                          \
                 SPTC_OPERANDS_##na##_##nb ";"                                               \
                 : SPTC_REGS4(sum, c) : SPTC_REGS##na(reg, a), SPTC_REGS##nb(reg, b));       \
  }

#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1205
#define SPTC_SPARSE_MMA "mma.sp::ordered_metadata"
#else
#define SPTC_SPARSE_MMA "mma.sp"
#endif

#define SPTC_SPARSE(Input, K, type, n)                                                          \
  template <int Selector = 0>                                                                   \
  SPTC_WARP void multiply(Sparse<Input, K>, Sparse<Input, K>::C& c,                             \
                          const Sparse<Input, K>::A& a, const Sparse<Input, K>::B& b,           \
                          std::uint32_t metadata) {                                             \
    static_assert(Selector >= 0 && Selector < Sparse<Input, K>::selectors);                     \
    asm volatile(SPTC_SPARSE_MMA ".sync.aligned.m16n8k" #K ".row.col.f32." type "." type ".f32 " \
                 SPTC_OPERANDS_##n##_##n ";"                                                    \
                 : SPTC_REGS4("+f", c)                                                          \
                 : SPTC_REGS##n("r", a), SPTC_REGS##n("r", b), "r"(metadata), "n"(Selector));   \
  }

SPTC_WARP void multiply(Dense<Fp64, 8, 4>, Dense<Fp64, 8, 4>::C& c,
                        const Dense<Fp64, 8, 4>::A& a, const Dense<Fp64, 8, 4>::B& b) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
               : SPTC_REGS2("+d", c) : "d"(a[0]), "d"(b[0]));
}

SPTC_DENSE(Fp64, 4, "f64.f64.f64.f64", "+d", "d", 2, 1)
SPTC_DENSE(Fp64, 8, "f64.f64.f64.f64", "+d", "d", 4, 2)
SPTC_DENSE(Fp64, 16, "f64.f64.f64.f64", "+d", "d", 8, 4)
SPTC_DENSE(Tf32, 4, "f32.tf32.tf32.f32", "+f", "r", 2, 1)
SPTC_DENSE(Tf32, 8, "f32.tf32.tf32.f32", "+f", "r", 4, 2)
SPTC_DENSE(F16, 8, "f32.f16.f16.f32", "+f", "r", 2, 1)
SPTC_DENSE(F16, 16, "f32.f16.f16.f32", "+f", "r", 4, 2)
SPTC_DENSE(Bf16, 8, "f32.bf16.bf16.f32", "+f", "r", 2, 1)
SPTC_DENSE(Bf16, 16, "f32.bf16.bf16.f32", "+f", "r", 4, 2)

SPTC_SPARSE(Tf32, 8, "tf32", 2)
SPTC_SPARSE(Tf32, 16, "tf32", 4)
SPTC_SPARSE(F16, 16, "f16", 2)
SPTC_SPARSE(F16, 32, "f16", 4)
SPTC_SPARSE(Bf16, 16, "bf16", 2)
SPTC_SPARSE(Bf16, 32, "bf16", 4)
// clang-format on

}  // namespace sptc::detail::mma::gpu
