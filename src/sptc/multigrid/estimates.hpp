// The vectors from which the eigenvalues of D^-1 A are estimated, in a space's memory.
#pragma once

#include <sptc/core/space.hpp>
#include <sptc/sparse/csr.hpp>

namespace sptc::detail::multigrid {

/// Numbers between about -1 and 1 that depend on the global index alone; they are PETSc's.
void fill_with_noise(const Space& space, std::int64_t first, std::int64_t count, double* noise);

/// The columns in each row ascend.
void copy_diagonal(const Space& space, const Csr& a, double* diagonal);

struct Inversion {
  double for_zero;
  bool is_absolute;

  SPTC_HOST_DEVICE double operator()(double entry) const {
    const double inverse = entry == 0 ? 0 : 1 / entry;
    return inverse == 0 ? for_zero : is_absolute && inverse < 0 ? -inverse : inverse;
  }
};

void invert_entries(const Space& space, std::int64_t count, Inversion invert, double* entries);

}  // namespace sptc::detail::multigrid
