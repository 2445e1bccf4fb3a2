// Matrices for the tests of sweeps, and the sequential methods that those answer to.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "support/matrices.hpp"

namespace test::sweeps {

using Numbers = std::vector<std::int32_t>;

/// `list(row, columns)` names columns in any order; those outside the matrix are dropped. The
/// values are random, with a diagonal that dominates.
template <class List>
Matrix dominant(int order, const List& list) {
  std::minstd_rand random(order);
  const auto fraction = [&] { return static_cast<double>(random() % 1000) / 1000; };
  Matrix a;
  a.rows = a.columns = order;
  Numbers columns;
  for (int row = 0; row < order; ++row) {
    columns.assign(1, row);
    list(row, columns);
    std::sort(columns.begin(), columns.end());
    columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
    const double size = 1 / static_cast<double>(columns.size());
    for (const int column : columns) {
      if (column < 0 || column >= order) continue;
      const double value = 1 + fraction();
      a.add(column, column == row ? 1 + value : value * (random() % 3 == 0 ? size : -size));
    }
    a.end_row();
  }
  return a;
}

/// Each row has the columns at these distances, on both sides.
inline Matrix bands(int order, const Numbers& distances) {
  return dominant(order, [&](int row, Numbers& columns) {
    for (const int distance : distances)
      columns.insert(columns.end(), {row - distance, row + distance});
  });
}

enum class Points { star, box, periodic_star, wide_star };

inline Matrix grid(int width, int height, int depth, Points points = Points::star) {
  const auto wrapped = [&](int i, int size) {
    return points == Points::periodic_star ? (i + size) % size : i < size ? i : -1;
  };
  return dominant(width * height * depth, [&](int row, Numbers& columns) {
    const int reach = points == Points::wide_star ? 2 : 1;
    const int side = 2 * reach + 1;
    for (int k = 0; k < side * side * side; ++k) {
      const std::array<int, 3> by{k % side - reach, k / side % side - reach,
                                  k / side / side - reach};
      if (points != Points::box && std::count(by.begin(), by.end(), 0) < 2) continue;
      const int x = wrapped(row % width + by[0], width);
      const int y = wrapped(row / width % height + by[1], height);
      const int z = wrapped(row / width / height + by[2], depth);
      if (std::min({x, y, z}) >= 0) columns.push_back(x + width * (y + height * z));
    }
  });
}

/// Up to `longest` random columns within `reach` of the diagonal. If `hubs` is given, each row that
/// is a multiple of it has `reach` of them.
inline Matrix irregular(int order, int longest, int reach, int hubs = 0) {
  std::minstd_rand random(longest);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  return dominant(order, [&](int row, Numbers& columns) {
    for (int k = hubs > 0 && row % hubs == 0 ? reach : below(longest + 1); k > 0; --k)
      columns.push_back(row - reach + below(2 * reach + 1));
  });
}

/// Only its pattern is symmetric.
inline Matrix symmetrized(const Matrix& a) {
  const Matrix t = transpose(a);
  return dominant(static_cast<int>(a.rows), [&](int row, Numbers& columns) {
    for (const Matrix* m : {&a, &t})
      columns.insert(columns.end(), m->indices.data() + m->offsets[row],
                     m->indices.data() + m->offsets[row + 1]);
  });
}

/// A matrix, and where its nodes start; nowhere, if each row is one.
struct System {
  Matrix a;
  Numbers starts{};
};

/// Each row of the pattern becomes a node of a random size.
inline System with_nodes(const Matrix& pattern, int smallest, int largest) {
  std::minstd_rand random(largest);
  Numbers starts{0};
  Numbers node_of;
  for (int node = 0; node < pattern.rows; ++node) {
    node_of.insert(node_of.end(), smallest + random() % (largest - smallest + 1), node);
    starts.push_back(static_cast<int>(node_of.size()));
  }
  const auto list = [&](int row, Numbers& columns) {
    for (auto e = pattern.offsets[node_of[row]]; e < pattern.offsets[node_of[row] + 1]; ++e) {
      for (int j = starts[pattern.indices[e]]; j < starts[pattern.indices[e] + 1]; ++j)
        columns.push_back(j);
    }
  };
  return {dominant(starts.back(), list), starts};
}

/// Among the entries, or -1.
inline std::int64_t place_of(const Matrix& a, std::int64_t row, std::int64_t column) {
  const auto end = a.indices.begin() + a.offsets[row + 1];
  const auto found = std::lower_bound(a.indices.begin() + a.offsets[row], end, column);
  return found != end && *found == column ? found - a.indices.begin() : -1;
}

inline Vector substituted(const Matrix& a, bool upper, Vector x, bool is_unit = false) {
  for (std::int64_t turn = 0; turn < a.rows; ++turn) {
    const std::int64_t row = upper ? a.rows - 1 - turn : turn;
    double diagonal = 1;
    for (auto e = a.offsets[row]; e < a.offsets[row + 1]; ++e) {
      if (upper ? a.indices[e] > row : a.indices[e] < row) x[row] -= a.values[e] * x[a.indices[e]];
      if (a.indices[e] == row && !is_unit) diagonal = a.values[e];
    }
    x[row] /= diagonal;
  }
  return x;
}

/// One sweep of SOR, in place.
inline void relax_plainly(const System& s, bool backward, double omega, double shift,
                          const Vector& b, Vector& x) {
  const Matrix& a = s.a;
  const int nodes = static_cast<int>(s.starts.empty() ? a.rows : s.starts.size() - 1);
  for (int turn = 0; turn < nodes; ++turn) {
    const int node = backward ? nodes - 1 - turn : turn;
    const int first = s.starts.empty() ? node : s.starts[node];
    const int size = s.starts.empty() ? 1 : s.starts[node + 1] - first;
    // The diagonal block, with the right side as one more column.
    std::array<std::array<double, 6>, 5> m{};
    for (int i = 0; i < size; ++i) {
      m[i][size] = b[first + i];
      m[i][i] = shift;
      for (auto e = a.offsets[first + i]; e < a.offsets[first + i + 1]; ++e) {
        const int j = a.indices[e] - first;
        const bool is_inside = j >= 0 && j < size;
        m[i][is_inside ? j : size] += is_inside ? a.values[e] : -a.values[e] * x[first + j];
      }
    }
    for (int k = 0; k < size * size; ++k) {
      const int from = k / size;
      const int to = k % size;
      const double multiple = m[to][from] / m[from][from];
      for (int j = 0; j <= size && to != from; ++j) m[to][j] -= multiple * m[from][j];
    }
    for (int i = 0; i < size; ++i)
      x[first + i] = (1 - omega) * x[first + i] + omega * m[i][size] / m[i][i];
  }
}

/// L and U in one matrix. `mend` is given each pivot when it is complete.
template <class Mend>
Matrix plain_lu(Matrix a, const Mend& mend) {
  std::vector<std::int64_t> in_row(a.rows, -1);
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (auto e = a.offsets[row]; e < a.offsets[row + 1]; ++e) in_row[a.indices[e]] = e;
    for (auto e = a.offsets[row]; e < in_row[row]; ++e) {
      const std::int64_t pivot = place_of(a, a.indices[e], a.indices[e]);
      a.values[e] /= a.values[pivot];
      for (auto f = pivot + 1; f < a.offsets[a.indices[e] + 1]; ++f) {
        const std::int64_t to = in_row[a.indices[f]];
        if (to >= a.offsets[row]) a.values[to] -= a.values[e] * a.values[f];
      }
    }
    mend(a.values[in_row[row]]);
  }
  return a;
}

/// The same for Cholesky's factors, from the upper triangle alone.
template <class Mend>
Matrix plain_cholesky(Matrix a, const Mend& mend) {
  for (std::int64_t k = 0; k < a.rows; ++k) {
    const std::int64_t pivot = place_of(a, k, k);
    mend(a.values[pivot]);
    for (auto e = pivot + 1; e < a.offsets[k + 1]; ++e) {
      const double multiple = a.values[e] / a.values[pivot];
      a.values[place_of(a, a.indices[e], k)] = multiple;
      for (auto f = e; f < a.offsets[k + 1]; ++f) {
        if (const auto to = place_of(a, a.indices[e], a.indices[f]); to >= 0)
          a.values[to] -= multiple * a.values[f];
      }
    }
  }
  return a;
}

/// Where the expected number is not finite, any that is not will do.
inline testing::AssertionResult agrees(const Vector& got, const Vector& expected,
                                       double tolerance = 1e-12) {
  if (got.size() != expected.size()) return testing::AssertionFailure() << "the lengths differ";
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (std::isfinite(expected[i])
            ? std::abs(got[i] - expected[i]) <= tolerance * (1 + std::abs(expected[i]))
            : !std::isfinite(got[i]))
      continue;
    return testing::AssertionFailure()
           << "row " << i << " of " << got.size() << " is " << got[i] << ", not " << expected[i];
  }
  return testing::AssertionSuccess();
}

}  // namespace test::sweeps
