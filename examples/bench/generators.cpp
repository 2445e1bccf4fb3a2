#include "generators.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <stdexcept>

namespace bench {
namespace {

void check_order(double order) {
  if (order > INT32_MAX) throw std::invalid_argument("it would have 2^31 rows or columns, or more");
}

std::vector<std::array<int, 3>> neighbourhood(int points) {
  std::vector<std::array<int, 3>> moves;
  for (int n = 0; n < 27; ++n) {
    const std::array move{n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
    const bool on_axis = std::abs(move[0]) + std::abs(move[1]) + std::abs(move[2]) <= 1;
    if (points == 27 || (on_axis && (points == 7 || move[2] == 0))) moves.push_back(move);
  }
  return moves;
}

}  // namespace

Matrix grid_operator(int points, int side) {
  if (points != 5 && points != 7 && points != 27) {
    throw std::invalid_argument("the valid counts of points are 5, 7 and 27");
  }
  const std::int64_t layers = points == 5 ? 1 : side;
  check_order(static_cast<double>(layers) * side * side);
  const auto moves = neighbourhood(points);
  Matrix matrix;
  matrix.rows = matrix.columns = layers * side * side;
  matrix.indices.reserve(matrix.rows * points);
  matrix.values.reserve(matrix.rows * points);
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    const std::array at{row % side, row / side % side, row / side / side};
    for (const auto& move : moves) {
      const std::int64_t i = at[0] + move[0];
      const std::int64_t j = at[1] + move[1];
      const std::int64_t k = at[2] + move[2];
      if (i < 0 || j < 0 || k < 0 || i >= side || j >= side || k >= layers) continue;
      const std::int64_t column = (k * side + j) * side + i;
      matrix.add(column, column == row ? points - 1 : -1);
    }
    matrix.end_row();
  }
  return matrix;
}

Matrix rmat(int scale) {
  if (scale > 30) throw std::invalid_argument("the scale must be at most 30");
  Matrix matrix;
  matrix.rows = matrix.columns = std::int64_t{1} << scale;
  std::vector<std::uint64_t> edges(16 * matrix.rows);
  std::uint64_t draws = 0;
  for (std::uint64_t& edge : edges) {
    // Graph 500's odds for the four quarters: 0.57, 0.19, 0.19 and 0.05.
    for (int bit = 0; bit < scale; ++bit) {
      const double draw = random_factor(draws++) - 0.5;
      const std::uint64_t quarter =
          (draw >= 0.57 ? 1 : 0) + (draw >= 0.76 ? 1 : 0) + (draw >= 0.95 ? 1 : 0);
      edge |= (quarter / 2 << 32 | quarter % 2) << bit;
    }
  }
  std::sort(edges.begin(), edges.end());
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  matrix.offsets.assign(matrix.rows + 1, 0);
  for (const std::uint64_t edge : edges) {
    matrix.add(static_cast<std::uint32_t>(edge), 1);
    ++matrix.offsets[(edge >> 32) + 1];
  }
  std::partial_sum(matrix.offsets.begin(), matrix.offsets.end(), matrix.offsets.begin());
  return matrix;
}

Matrix repeat(const Matrix& matrix, std::int64_t entries, int gap) {
  if (matrix.entries() == 0)
    throw std::invalid_argument("a matrix without entries cannot be repeated");
  const std::int64_t copies = (entries + matrix.entries() - 1) / matrix.entries();
  check_order(static_cast<double>(copies) *
              static_cast<double>(std::max(matrix.rows, matrix.columns + gap)));
  Matrix all;
  all.rows = copies * matrix.rows;
  all.columns = copies * (matrix.columns + gap);
  all.indices.reserve(copies * matrix.entries());
  all.values.reserve(copies * matrix.entries());
  for (std::int64_t copy = 0; copy < copies; ++copy) {
    for (std::int64_t row = 0; row < matrix.rows; ++row) {
      for (std::int64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
        all.add(copy * (matrix.columns + gap) + matrix.indices[e], matrix.values[e]);
      }
      all.end_row();
    }
  }
  return all;
}

Matrix vary_symmetrically(Matrix matrix) {
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    for (std::int64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
      const std::int64_t column = matrix.indices[e];
      matrix.values[e] *=
          random_factor(std::min(row, column) * matrix.columns + std::max(row, column));
    }
  }
  return matrix;
}

Matrix vary(Matrix matrix) {
  for (std::size_t e = 0; e < matrix.values.size(); ++e) matrix.values[e] *= random_factor(e);
  return matrix;
}

}  // namespace bench
