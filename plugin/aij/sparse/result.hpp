// Brings rows that sptc has computed into a seqaij or mpiaij matrix.
#pragma once

#include <boost/core/noinit_adaptor.hpp>

#include <sptc/sparse/rank_rows.hpp>

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// With global columns.
struct HostRows {
  /// Its pages are first touched by the threads that fill it.
  template <class T>
  using Unfilled = std::vector<T, boost::noinit_adaptor<std::allocator<T>>>;

  std::vector<PetscInt> offsets;
  Unfilled<PetscInt> columns;
  /// Empty for zeros.
  Unfilled<double> values;

  HostRows() = default;
  /// Throws std::length_error if PetscInt cannot count the entries.
  HostRows(const detail::Space& space, const detail::RankRows& rows);

  std::int64_t bytes() const;
};

/// Collective. For a matrix that has its type and sizes. Its options and its states apart, it is
/// then as if it had been assembled.
PetscErrorCode fill_matrix(Mat C, const HostRows& rows);

/// A seqaij matrix that keeps these arrays as its own, and is otherwise as if filled from them.
PetscErrorCode create_around(MPI_Comm comm, HostRows rows, PetscInt columns, Mat* made);

/// For a matrix that has been filled with this pattern. The values are in the space's memory.
PetscErrorCode write_values(Mat C, const detail::Space& space, const double* values);

/// The same for an mpiaij matrix, from the host, without Kokkos.
PetscErrorCode write_host_values(Mat C, const double* values);

/// Collective. Unlike MatCopy, it never puts a new matrix in C's place, whatever the patterns.
PetscErrorCode copy_entries(Mat from, Mat C);

}  // namespace sptc::plugin
