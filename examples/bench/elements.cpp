#include "elements.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace bench {
namespace {

/// The gradient of each corner's shape function at one point, and the weight of that point.
struct Sample {
  std::array<Point, 8> gradients;
  double weight;
};

double dot(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// One point on the unit tetrahedron, or eight Gauss points on the unit cube.
std::vector<Sample> reference_samples(int corners) {
  if (corners == 4) return {{{{{-1, -1, -1}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, 1.0 / 6}};
  const double near = 0.5 + 0.5 / std::sqrt(3.0);
  std::vector<Sample> samples(8, {{}, 1.0 / 8});
  for (int point = 0; point < 8; ++point) {
    for (int corner = 0; corner < 8; ++corner) {
      const auto factor = [&](int d) {
        return ((point ^ corner) >> d % 3 & 1) == 0 ? near : 1 - near;
      };
      for (int d = 0; d < 3; ++d) {
        samples[point].gradients[corner][d] =
            ((corner >> d & 1) * 2 - 1) * factor(d + 1) * factor(d + 2);
      }
    }
  }
  return samples;
}

Sample map_to_cell(const Sample& reference, const Mesh& mesh, const std::int32_t* cell) {
  std::array<Point, 3> axes{};
  for (int corner = 0; corner < mesh.corners; ++corner) {
    for (int k = 0; k < 9; ++k) {
      axes[k / 3][k % 3] += reference.gradients[corner][k / 3] * mesh.points[cell[corner]][k % 3];
    }
  }
  const std::array duals{cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1])};
  const double volume = dot(axes[0], duals[0]);
  if (!std::isnormal(volume)) throw std::invalid_argument("a cell of the mesh has no volume");
  Sample sample{{}, reference.weight * std::fabs(volume)};
  for (int corner = 0; corner < mesh.corners; ++corner) {
    for (int d = 0; d < 3; ++d) {
      sample.gradients[corner][d] =
          dot(reference.gradients[corner], {duals[0][d], duals[1][d], duals[2][d]}) / volume;
    }
  }
  return sample;
}

Matrix empty_matrix(const Graph& graph, int unknowns) {
  Matrix matrix;
  matrix.rows = matrix.columns = static_cast<std::int64_t>(graph.size()) * unknowns;
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    for (const std::int64_t vertex : graph[row / unknowns]) {
      for (int j = 0; j < unknowns; ++j) matrix.add(vertex * unknowns + j, 0);
    }
    matrix.end_row();
  }
  return matrix;
}

/// `form(a, b, i, j)` couples unknown i of a corner with gradient a to unknown j of one with b.
template <int Unknowns, class Form>
Matrix assemble(const Mesh& mesh, const Form& form) {
  constexpr double mass = 1e-3;
  const Graph graph = vertex_graph(mesh);
  Matrix matrix = empty_matrix(graph, Unknowns);
  const std::vector<Sample> references = reference_samples(mesh.corners);
  std::vector<Sample> samples(references.size());
  for (std::size_t at = 0; at < mesh.cells.size(); at += mesh.corners) {
    const std::int32_t* cell = &mesh.cells[at];
    std::transform(references.begin(), references.end(), samples.begin(),
                   [&](const Sample& reference) { return map_to_cell(reference, mesh, cell); });
    for (int pair = 0; pair < mesh.corners * mesh.corners; ++pair) {
      const int a = pair / mesh.corners;
      const int b = pair % mesh.corners;
      const auto& list = graph[cell[a]];
      const auto place = std::find(list.begin(), list.end(), cell[b]) - list.begin();
      for (int k = 0; k < Unknowns * Unknowns; ++k) {
        const int i = k / Unknowns;
        const int j = k % Unknowns;
        double sum = 0;
        for (const Sample& s : samples) {
          sum += s.weight *
                 (form(s.gradients[a], s.gradients[b], i, j) + (a == b && i == j ? mass : 0));
        }
        matrix
            .values[matrix.offsets[std::int64_t{cell[a]} * Unknowns + i] + place * Unknowns + j] +=
            sum;
      }
    }
  }
  return matrix;
}

}  // namespace

Matrix assemble_poisson(const Mesh& mesh) {
  return assemble<1>(mesh, [](const Point& a, const Point& b, int, int) { return dot(a, b); });
}

Matrix assemble_elasticity(const Mesh& mesh) {
  // Lame's constants for Poisson's ratio 0.3.
  constexpr double lambda = 1.5;
  constexpr double mu = 1;
  return assemble<3>(mesh, [](const Point& a, const Point& b, int i, int j) {
    return lambda * a[i] * b[j] + mu * (a[j] * b[i] + (i == j ? dot(a, b) : 0));
  });
}

}  // namespace bench
