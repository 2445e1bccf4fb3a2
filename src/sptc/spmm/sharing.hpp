// How much of x neighbouring rows share, and the types in which the SpMM kernels hold it.
#pragma once

#include <sptc/core/options.hpp>

namespace sptc::detail::spmm {

/// The most columns that one launch takes.
constexpr int widest_panel = 128;

/// What 16 neighbouring rows read, as a share of their entries.
struct Sharing {
  double slots = 1;  ///< distinct columns
  /// Of a column of x, if each row has a thread and all take their entries in step.
  double sectors = 1;
  double lines = 1;
  double slot_sectors = 1;  ///< of a column of x, if the rows read each once
  /// Entries so far from the diagonal that rows which run at other times read their x too.
  double distant = 0;
};

/// Whether fp64 tensor cores gather faster from the columns of x than from a copy in rows.
constexpr bool columns_are_read_in_place(const Sharing& s) {
  return s.slot_sectors <= 0.37 * s.slots;
}

/// Tensor cores serve fp32 in fp64.
constexpr Precision tensor_precision(Precision precision) {
  return precision == Precision::fp32 ? Precision::fp64 : precision;
}

constexpr int element_bytes(Precision type) {
  return type == Precision::fp64 ? 8 : type <= Precision::tf32 ? 4 : 2;
}

}  // namespace sptc::detail::spmm
