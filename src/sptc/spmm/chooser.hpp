// Which method serves a product with several vectors: pure functions of counts.
#pragma once

#include <sptc/spmv/chooser.hpp>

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
};

/// Whether fp64 tensor cores gather faster from the columns of x than from a copy in rows.
bool columns_are_read_in_place(const Sharing& sharing);

/// Calls `survey` and `sample` only if their results could change the choice. Throws
/// std::invalid_argument if a forced method cannot run, or cannot meet the precision.
Choice choose(Method requested, Precision precision, const Problem& problem,
              const std::function<Survey(Method)>& survey, const std::function<Sharing()>& sample);

/// Tensor cores serve fp32 in fp64.
constexpr Precision tensor_precision(Precision precision) {
  return precision == Precision::fp32 ? Precision::fp64 : precision;
}

constexpr int element_bytes(Precision type) {
  return type == Precision::fp64 ? 8 : type <= Precision::tf32 ? 4 : 2;
}

}  // namespace sptc::detail::spmm
