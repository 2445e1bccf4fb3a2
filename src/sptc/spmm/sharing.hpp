// How much of x neighbouring rows share, and the types in which the SpMM kernels hold it.
#pragma once

#include <sptc/core/options.hpp>

namespace sptc::detail::spmm {

/// The most columns that one launch takes.
constexpr int widest_panel = 128;

/// With fewer, the clusters of `cached` do not fill a GPU.
constexpr int least_entries_for_caching = 3'000'000;

/// What 16 neighbouring rows read, as a share of their entries.
struct Sharing {
  double slots = 1;  ///< distinct columns
  /// Of a column of x, if each row has a thread and all take their entries in step.
  double sectors = 1;
  double lines = 1;
  double slot_sectors = 1;  ///< of a column of x, if the rows read each once
  /// The same in cache lines, if 128 rows read each once. It is sampled only where `cached` may
  /// serve.
  double cluster_lines = 1;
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
