// Brings rows that sptc has computed into a seqaij or mpiaij matrix.
#pragma once

#include <sptc/sparse/rank_rows.hpp>

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// With global columns.
struct HostRows {
  std::vector<PetscInt> offsets;
  std::vector<PetscInt> columns;
  /// Empty for zeros.
  std::vector<double> values;

  HostRows() = default;
  /// Throws std::length_error if PetscInt cannot count the entries.
  HostRows(const detail::Space& space, const detail::RankRows& rows);

  std::int64_t bytes() const;
};

/// Collective. For a matrix that has its type and sizes. Its options and its states apart, it is
/// then as if it had been assembled.
PetscErrorCode fill_matrix(Mat C, const HostRows& rows);

/// For a matrix that has been filled with this pattern. The values are in the space's memory.
PetscErrorCode write_values(Mat C, const detail::Space& space, const double* values);

/// The same for an mpiaij matrix, from the host, without Kokkos.
PetscErrorCode write_host_values(Mat C, const double* values);

/// Collective. Unlike MatCopy, it never puts a new matrix in C's place, whatever the patterns.
PetscErrorCode copy_entries(Mat from, Mat C);

}  // namespace sptc::plugin
