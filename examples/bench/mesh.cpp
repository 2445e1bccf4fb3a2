#include "mesh.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "generators.hpp"

namespace bench {
namespace {

/// A child's corner is the centre of some corners of its parent, given here as a set of bits.
using Children = std::vector<unsigned>;

Children children_of_tetrahedron() {
  return {1, 3, 5, 9,  3, 2, 6, 10, 5, 6, 4,  12, 9, 10, 12, 8,
          3, 5, 9, 10, 3, 5, 6, 10, 5, 9, 10, 12, 5, 6,  10, 12};
}

Children children_of_hexahedron() {
  Children sets;
  for (unsigned child = 0; child < 8; ++child) {
    for (unsigned corner = 0; corner < 8; ++corner) {
      // On an axis where child and corner agree, only the parent's corners on that side count.
      unsigned set = 0;
      for (unsigned parent = 0; parent < 8; ++parent) {
        if (((parent ^ child) & ~(child ^ corner)) == 0) set |= 1U << parent;
      }
      sets.push_back(set);
    }
  }
  return sets;
}

/// Finds or makes the centre of an edge, face or cell, known by its least vertex and the opposite.
class Centres {
 public:
  explicit Centres(std::vector<Point>& points) : points_(points), known_(points.size()) {}

  std::int32_t of(const std::int32_t* cell, unsigned set) {
    std::array<std::int32_t, 8> members{};
    std::size_t count = 0;
    for (unsigned corner = 0; corner < 8; ++corner) {
      if ((set >> corner & 1U) != 0) members[count++] = cell[corner];
    }
    if (count == 1) return members[0];
    const auto least = std::min_element(members.begin(), members.begin() + count) - members.begin();
    const std::int32_t opposite = members[count - 1 - least];
    auto& known = known_[members[least]];
    for (const auto& [other, centre] : known) {
      if (other == opposite) return centre;
    }
    Point centre{};
    for (std::size_t m = 0; m < count; ++m) {
      for (int d = 0; d < 3; ++d) centre[d] += points_[members[m]][d] / static_cast<double>(count);
    }
    points_.push_back(centre);
    return known.emplace_back(opposite, points_.size() - 1).second;
  }

 private:
  std::vector<Point>& points_;
  std::vector<std::vector<std::pair<std::int32_t, std::int32_t>>> known_;
};

/// Appends the unseen vertices that `start` reaches, breadth first, neighbours by rising degree.
void breadth_first(const Graph& graph, std::int32_t start, std::vector<bool>& seen,
                   std::vector<std::int32_t>& order) {
  seen[start] = true;
  order.push_back(start);
  for (std::size_t next = order.size() - 1; next < order.size(); ++next) {
    const auto first_new = static_cast<std::ptrdiff_t>(order.size());
    for (const std::int32_t neighbour : graph[order[next]]) {
      if (!seen[neighbour]) order.push_back(neighbour);
      seen[neighbour] = true;
    }
    std::stable_sort(order.begin() + first_new, order.end(),
                     [&](auto a, auto b) { return graph[a].size() < graph[b].size(); });
  }
}

Mesh refine_once(const Mesh& mesh) {
  const Children children =
      mesh.corners == 4 ? children_of_tetrahedron() : children_of_hexahedron();
  Mesh fine{mesh.points, mesh.corners, {}};
  fine.cells.reserve(8 * mesh.cells.size());
  Centres centres(fine.points);
  for (std::size_t at = 0; at < mesh.cells.size(); at += mesh.corners) {
    for (const unsigned set : children) fine.cells.push_back(centres.of(&mesh.cells[at], set));
  }
  return fine;
}

}  // namespace

Mesh random_cube() {
  Mesh mesh;
  for (int v = 0; v < 8; ++v) {
    mesh.points.push_back(
        {static_cast<double>(v & 1), static_cast<double>(v >> 1 & 1), static_cast<double>(v >> 2)});
  }
  mesh.cells = {0, 1, 3, 7, 0, 1, 5, 7, 0, 2, 3, 7, 0, 2, 6, 7, 0, 4, 5, 7, 0, 4, 6, 7};
  mesh = refine(std::move(mesh), 3);
  const std::size_t size = mesh.cells.size();
  for (std::size_t at = 0; at < size; at += 4) {
    if (random_factor(at) > 0.6) continue;
    std::array<std::int32_t, 4> cell{};
    std::copy_n(&mesh.cells[at], 4, cell.begin());
    const std::int32_t centre = Centres(mesh.points).of(cell.data(), 15);
    mesh.cells[at] = centre;
    for (int replaced = 1; replaced < 4; ++replaced) {
      for (int c = 0; c < 4; ++c) mesh.cells.push_back(c == replaced ? centre : cell[c]);
    }
  }
  return mesh;
}

Mesh refine(Mesh mesh, int levels) {
  if (static_cast<double>(mesh.cells.size()) * std::pow(8.0, levels) > INT32_MAX)
    throw std::invalid_argument("the mesh would be too large");
  for (int level = 0; level < levels; ++level) mesh = refine_once(mesh);
  return mesh;
}

Graph vertex_graph(const Mesh& mesh) {
  Graph graph(mesh.points.size());
  for (std::size_t at = 0; at < mesh.cells.size(); at += mesh.corners) {
    for (int a = 0; a < mesh.corners; ++a) {
      auto& list = graph[mesh.cells[at + a]];
      for (int b = 0; b < mesh.corners; ++b) {
        const std::int32_t vertex = mesh.cells[at + b];
        if (std::find(list.begin(), list.end(), vertex) == list.end()) list.push_back(vertex);
      }
    }
  }
  for (auto& list : graph) std::sort(list.begin(), list.end());
  return graph;
}

Mesh reorder(Mesh mesh) {
  const Graph graph = vertex_graph(mesh);
  std::vector<std::int32_t> scouted;
  std::vector<std::int32_t> order;
  std::vector<bool> seen_by_scout(graph.size());
  std::vector<bool> seen(graph.size());
  for (std::size_t v = 0; v < graph.size(); ++v) {
    if (seen[v]) continue;
    // A first search ends at a far vertex, from which the levels are narrow.
    breadth_first(graph, static_cast<std::int32_t>(v), seen_by_scout, scouted);
    breadth_first(graph, scouted.back(), seen, order);
  }
  std::reverse(order.begin(), order.end());
  std::vector<std::int32_t> number(order.size());
  const std::vector<Point> points = mesh.points;
  for (std::size_t i = 0; i < order.size(); ++i) {
    number[order[i]] = static_cast<std::int32_t>(i);
    mesh.points[i] = points[order[i]];
  }
  for (std::int32_t& vertex : mesh.cells) vertex = number[vertex];
  return mesh;
}

}  // namespace bench
