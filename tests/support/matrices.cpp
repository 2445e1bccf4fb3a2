#include "support/matrices.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <set>

namespace test {
namespace {

std::vector<int> lengths_from(int first, int last, int times = 1) {
  std::vector<int> lengths;
  for (int length = first; length <= last; ++length) lengths.insert(lengths.end(), times, length);
  return lengths;
}

std::vector<int> random_lengths(int rows, int longest) {
  std::mt19937 random(rows);
  std::vector<int> lengths(rows);
  for (int& length : lengths) length = static_cast<int>(random() % (longest + 1));
  return lengths;
}

/// Neighbouring rows share all but two columns, so their strips store zeros.
Matrix band(int rows, int width) {
  Matrix matrix;
  matrix.rows = rows;
  matrix.columns = rows + width;
  const Vector values = random_vector(std::int64_t{rows} * width);
  for (int row = 0; row < rows; ++row) {
    for (int k = 0; k < width; ++k) matrix.add(row + k, values[matrix.values.size()]);
    matrix.end_row();
  }
  return matrix;
}

Matrix unsorted_with_repeats() {
  Matrix matrix = with_lengths(lengths_from(1, 40, 3), 100, 3);
  for (std::int32_t& column : matrix.indices) column = column * 37 % 50;
  return matrix;
}

/// The span of a short row is 65534 to 65537 columns.
Matrix at_the_16_bit_edge() {
  Matrix matrix;
  matrix.rows = 128;
  matrix.columns = 70000;
  for (int row = 0; row < matrix.rows; ++row) {
    matrix.add(5, 1 + row);
    matrix.add(5 + 65534 + row / 32, 0.5);
    matrix.end_row();
  }
  return matrix;
}

Matrix rows_in_different_units() {
  Matrix matrix = with_lengths(random_lengths(150, 70), 200, 3);
  for (int row = 0; row < matrix.rows; ++row) {
    for (auto e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
      matrix.values[e] *= std::pow(10.0, row * 7 % 41 - 20);
    }
  }
  return matrix;
}

}  // namespace

Matrix from_rows(const std::vector<Vector>& rows) {
  Matrix matrix;
  matrix.rows = static_cast<std::int64_t>(rows.size());
  for (const Vector& row : rows) {
    matrix.columns = static_cast<std::int64_t>(row.size());
    for (std::int64_t column = 0; column < matrix.columns; ++column) {
      if (row[column] != 0) matrix.add(column, row[column]);
    }
    matrix.end_row();
  }
  return matrix;
}

Matrix identity(int order) {
  Matrix matrix;
  matrix.rows = matrix.columns = order;
  for (int row = 0; row < order; ++row) {
    matrix.add(row, 1);
    matrix.end_row();
  }
  return matrix;
}

Matrix with_lengths(const std::vector<int>& lengths, int columns, int sharing) {
  std::mt19937 random(columns);
  Matrix matrix;
  matrix.rows = static_cast<std::int64_t>(lengths.size());
  matrix.columns = columns;
  std::set<int> chosen;
  for (std::size_t row = 0; row < lengths.size(); ++row) {
    if (row % sharing == 0) {
      chosen.clear();
      while (static_cast<int>(chosen.size()) < lengths[row]) {
        chosen.insert(static_cast<int>(random() % columns));
      }
    }
    for (const int column : chosen) matrix.add(column, 0);
    matrix.end_row();
  }
  matrix.values = random_vector(matrix.entries(), 2);
  return matrix;
}

Matrix uneven_band(int order) {
  std::mt19937 random(3);
  Matrix matrix;
  matrix.rows = matrix.columns = order;
  for (int row = 0; row < order; ++row) {
    int column = std::min(row, order - 200);
    for (int left = 3 + static_cast<int>(random() % 20); left > 0; --left)
      matrix.add(column += 1 + static_cast<int>(random() % 8), 0);
    matrix.end_row();
  }
  matrix.values = random_vector(matrix.entries(), 2);
  return matrix;
}

Vector random_vector(std::int64_t size, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> magnitude(0.5, 1.5);
  Vector vector(size);
  for (double& value : vector) value = random() % 2 == 0 ? magnitude(random) : -magnitude(random);
  return vector;
}

Matrix laplacian(int width, int height, bool periodic) {
  Matrix matrix;
  matrix.rows = matrix.columns = width * height;
  for (int row = 0; row < matrix.rows; ++row) {
    for (const auto& [i, j] : {std::pair(0, -1), {-1, 0}, {0, 0}, {1, 0}, {0, 1}}) {
      const int x = row % width + i;
      const int y = row / width + j;
      if (periodic || (x >= 0 && x < width && y >= 0 && y < height))
        matrix.add((y + height) % height * width + (x + width) % width, i == j ? 4.1 : -1.1);
    }
    matrix.end_row();
  }
  return matrix;
}

Matrix in_blocks(const Matrix& matrix, int block) {
  Matrix blocks;
  blocks.rows = matrix.rows * block;
  blocks.columns = matrix.columns * block;
  for (std::int64_t row = 0; row < blocks.rows; ++row) {
    for (auto e = matrix.offsets[row / block]; e < matrix.offsets[row / block + 1]; ++e) {
      for (int j = 0; j < block; ++j) blocks.add(matrix.indices[e] * block + j, 0);
    }
    blocks.end_row();
  }
  blocks.values = random_vector(blocks.entries());
  return blocks;
}

Matrix sparse_product(const Matrix& a, const Matrix& b) {
  Matrix c;
  c.rows = a.rows;
  c.columns = b.columns;
  for (std::int64_t row = 0; row < a.rows; ++row) {
    std::map<int, double> sums;
    for (auto e = a.offsets[row]; e < a.offsets[row + 1]; ++e) {
      for (auto f = b.offsets[a.indices[e]]; f < b.offsets[a.indices[e] + 1]; ++f)
        sums[b.indices[f]] += a.values[e] * b.values[f];
    }
    for (const auto& [column, sum] : sums) c.add(column, sum);
    c.end_row();
  }
  return c;
}

Columns random_columns(std::int64_t rows, int count) {
  Columns columns(count);
  for (int c = 0; c < count; ++c) columns[c] = random_vector(rows, 1 + c);
  return columns;
}

Vector ramp(std::int64_t size) {
  Vector vector(size);
  std::iota(vector.begin(), vector.end(), 1.0);
  return vector;
}

Matrix transpose(const Matrix& matrix) {
  std::vector<std::vector<std::pair<int, double>>> columns(matrix.columns);
  for (int row = 0; row < matrix.rows; ++row) {
    for (auto e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
      columns[matrix.indices[e]].emplace_back(row, matrix.values[e]);
    }
  }
  Matrix result;
  result.rows = matrix.columns;
  result.columns = matrix.rows;
  for (const auto& column : columns) {
    for (const auto& [row, value] : column) result.add(row, value);
    result.end_row();
  }
  return result;
}

const std::vector<NamedMatrix>& awkward_matrices() {
  static const std::vector<NamedMatrix> matrices{
      {"no_rows", [] { return with_lengths({}, 3); }},
      {"no_columns",
       [] {
         return with_lengths({0, 0}, 0);
       }},
      {"no_entries", [] { return with_lengths(lengths_from(0, 0, 70), 70); }},
      {"one_entry", [] { return with_lengths({1}, 1); }},
      {"diagonal_31", [] { return identity(31); }},
      {"diagonal_33", [] { return identity(33); }},
      {"full_tiles_of_each_short_length",
       [] { return with_lengths(lengths_from(0, 17, 32), 300); }},
      {"full_tiles_of_each_medium_length",
       [] { return with_lengths(lengths_from(30, 66, 8), 400); }},
      {"every_length", [] { return with_lengths(lengths_from(0, 270), 900); }},
      {"long_rows",
       [] {
         return with_lengths({257, 3, 1023, 1024, 0, 1025, 2048, 2049, 5000}, 6000);
       }},
      {"ragged_over_several_windows", [] { return with_lengths(random_lengths(7000, 6), 5000); }},
      {"nodes_of_2", [] { return with_lengths(random_lengths(100, 60), 300, 2); }},
      {"nodes_of_3", [] { return with_lengths(random_lengths(150, 90), 300, 3); }},
      {"nodes_of_4", [] { return with_lengths(random_lengths(120, 40), 300, 4); }},
      {"nodes_of_7", [] { return with_lengths(random_lengths(70, 300), 400, 7); }},
      {"band", [] { return band(100, 40); }},
      {"band_at_the_medium_edge", [] { return band(20, 255); }},
      {"dense", [] { return with_lengths(lengths_from(50, 50, 50), 50); }},
      {"wide_indices", [] { return with_lengths(random_lengths(60, 320), 200000); }},
      {"wide_indices_in_nodes", [] { return with_lengths(random_lengths(60, 50), 200000, 3); }},
      {"at_the_16_bit_edge", at_the_16_bit_edge},
      {"unsorted_with_repeats", unsorted_with_repeats},
      {"rows_in_different_units", rows_in_different_units},
  };
  return matrices;
}

}  // namespace test
