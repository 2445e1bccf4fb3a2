// Matrices made by rule. All are the same on every machine and in every run.
#pragma once

#include <sptc/core/portable.hpp>
#include <sptc/io/host_csr.hpp>

namespace bench {

using Matrix = sptc::detail::HostCsr<double>;

/// A number in [0.5, 1.5) that depends on `key` alone.
SPTC_HOST_DEVICE double random_factor(std::uint64_t key) {
  // SplitMix64.
  std::uint64_t bits = (key + 1) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
  return 0.5 + static_cast<double>((bits ^ (bits >> 31)) >> 11) * 0x1p-53;
}

/// The 5-point Laplacian on a square, or the 7- or 27-point one on a cube, with shorter rows at
/// the boundary.
Matrix grid_operator(int points, int side);

/// An R-MAT graph of 2^scale vertices and 16 edges each, less repeats, with the value 1.
Matrix rmat(int scale);

/// Copies along the diagonal until there are `entries`. `gap` unused columns follow each copy, so
/// that no two have the same offsets from the diagonal.
Matrix repeat(const Matrix& matrix, std::int64_t entries, int gap = 1);

/// Multiplies each value by a factor of its own.
Matrix vary(Matrix matrix);
/// Likewise, with the same factor for an entry and its mirror image.
Matrix vary_symmetrically(Matrix matrix);

}  // namespace bench
