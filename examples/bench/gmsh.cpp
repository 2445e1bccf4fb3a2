#include <algorithm>
#include <map>

#include <sptc/io/text_reader.hpp>

#include "mesh.hpp"

namespace bench {
namespace {

using sptc::detail::TextReader;

constexpr int gmsh_tetrahedron = 4;
constexpr int gmsh_hexahedron = 5;

void next_line(TextReader& in) {
  if (!in.next_line()) in.fail("the file ends too soon");
}

/// Moves to the line after a section's heading.
void find_section(TextReader& in, const std::string& heading) {
  while (in.next_line()) {
    if (in.words()[0] == heading) return next_line(in);
  }
  in.fail_at(0, "no " + heading + " section; a Gmsh 2 text file is needed");
}

struct Node {
  Point point;
  std::int32_t number = -1;  ///< in the mesh, if a cell uses it
};

}  // namespace

Mesh read_gmsh(const std::string& path) {
  TextReader in(path);
  find_section(in, "$MeshFormat");
  const double version = in.number(0, "version");
  if (version < 2 || version >= 3 || in.integer(1, "file type", 0, 1) != 0) {
    in.fail("only Gmsh 2 text files can be read; convert it with 'gmsh -0 -format msh22'");
  }

  find_section(in, "$Nodes");
  std::map<std::int64_t, Node> nodes;
  for (std::int64_t left = in.integer(0, "node count", 0, INT32_MAX); left > 0; --left) {
    next_line(in);
    nodes[in.integer(0, "node number", 0, INT64_MAX)].point = {in.number(1, "x"), in.number(2, "y"),
                                                               in.number(3, "z")};
  }

  find_section(in, "$Elements");
  Mesh mesh;
  std::vector<const Node*> corners;
  for (std::int64_t left = in.integer(0, "element count", 0, INT32_MAX); left > 0; --left) {
    next_line(in);
    const std::int64_t type = in.integer(1, "element type", 1, INT32_MAX);
    constexpr int gmsh_point = 15;
    if (type < gmsh_tetrahedron || type == gmsh_point) continue;
    const int count = type == gmsh_tetrahedron ? 4 : 8;
    if (type > gmsh_hexahedron || (!corners.empty() && count != mesh.corners)) {
      in.fail("the volume cells must be all linear tetrahedra or all linear hexahedra");
    }
    mesh.corners = count;
    const auto first = static_cast<std::size_t>(3 + in.integer(2, "tag count", 0, INT16_MAX));
    for (int corner = 0; corner < count; ++corner) {
      // Gmsh goes round each face of a hexahedron.
      const int listed = count == 8 && corner % 4 >= 2 ? corner ^ 1 : corner;
      const auto node = nodes.find(in.integer(first + listed, "node number", 0, INT64_MAX));
      if (node == nodes.end()) in.fail("the element names a node that does not exist");
      node->second.number = 0;
      corners.push_back(&node->second);
    }
  }
  if (corners.empty()) in.fail_at(0, "the mesh has no tetrahedra or hexahedra");

  for (auto& [id, node] : nodes) {
    if (node.number < 0) continue;
    node.number = static_cast<std::int32_t>(mesh.points.size());
    mesh.points.push_back(node.point);
  }
  for (const Node* node : corners) mesh.cells.push_back(node->number);
  return mesh;
}

}  // namespace bench
