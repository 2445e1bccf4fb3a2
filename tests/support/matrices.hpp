// Matrices and vectors for tests: the awkward ones, and the means to write small ones down.
#pragma once

#include <functional>

#include <sptc/io/host_csr.hpp>

namespace test {

using Matrix = sptc::detail::HostCsr<double>;
using Vector = std::vector<double>;
using Columns = std::vector<Vector>;

/// Row by row; zeros are not stored.
Matrix from_rows(const std::vector<Vector>& rows);
Matrix identity(int order);

/// Random values at random, sorted columns. Each `sharing` rows in turn have the same columns.
Matrix with_lengths(const std::vector<int>& lengths, int columns, int sharing = 1);

/// Rows of 3 to 22 random values, at random columns near the diagonal.
Matrix uneven_band(int order);
/// The 5-point operator on a grid, with its boundary rows, or else periodic.
Matrix laplacian(int width, int height, bool periodic = false);
/// Each entry becomes a dense block of random values.
Matrix in_blocks(const Matrix& matrix, int block);

/// Of either sign, and from 0.5 to 1.5 in size.
Vector random_vector(std::int64_t size, unsigned seed = 1);
Columns random_columns(std::int64_t rows, int count);
/// x_j = 1 + j.
Vector ramp(std::int64_t size);

Matrix transpose(const Matrix& matrix);
/// Its columns ascend, and entries that cancel are kept.
Matrix sparse_product(const Matrix& a, const Matrix& b);

struct NamedMatrix {
  std::string name;
  std::function<Matrix()> make;
};

/// Empty, ragged, blocked, wide and unsorted matrices, with sizes on both sides of each tile edge.
const std::vector<NamedMatrix>& awkward_matrices();

}  // namespace test
