// Unstructured meshes of tetrahedra or of hexahedra.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace bench {

using Point = std::array<double, 3>;
/// For each vertex, those that share a cell with it, itself included, in rising order.
using Graph = std::vector<std::vector<std::int32_t>>;

struct Mesh {
  std::vector<Point> points;
  /// 4 or 8. Bits 0, 1 and 2 of a hexahedron's corner number are its three coordinates.
  int corners = 4;
  std::vector<std::int32_t> cells;
};

/// Reads the volume cells of a Gmsh 2 text file, and the vertices that they use.
Mesh read_gmsh(const std::string& path);

/// A cube cut into tetrahedra by inserting random points, for machines without a mesh file.
Mesh random_cube();

/// Each level cuts every cell into eight. New vertices are numbered after the old, as cells first
/// meet them.
Mesh refine(Mesh mesh, int levels = 1);

Graph vertex_graph(const Mesh& mesh);

/// Renumbers the vertices in reverse Cuthill-McKee order.
Mesh reorder(Mesh mesh);

}  // namespace bench
