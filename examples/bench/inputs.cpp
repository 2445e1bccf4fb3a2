#include "inputs.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <iostream>
#include <stdexcept>

#include <sptc/io/text_reader.hpp>

#include "elements.hpp"

namespace bench {

const char* const input_forms =
    "  FILE                      a Matrix Market file, plain, gzip or xz, at its own size\n"
    "  collection:FILE           the same, repeated along the diagonal to 20 M entries\n"
    "  graph:FILE                likewise, for a graph\n"
    "  rmat:SCALE                an R-MAT graph of 2^SCALE vertices\n"
    "  constant:POINTS:SIDE      the 5-, 7- or 27-point operator on a grid\n"
    "  variable:POINTS:SIDE      the same pattern, all values different\n"
    "  symmetric:POINTS:SIDE     likewise, but for the symmetry\n"
    "  mesh:MESH[:LEVELS][:rcm]  scalar finite elements; MESH is a Gmsh 2 file or 'cube'\n"
    "  block:MESH[:LEVELS][:rcm] elasticity; without LEVELS, refined to 20 M entries\n";

namespace {

namespace fs = std::filesystem;
using sptc::detail::read_host_csr;

std::int64_t class_entries(Use use) { return use == Use::squared ? 3'000'000 : 20'000'000; }

Matrix repeated(const Matrix& matrix, Use use) {
  if (use != Use::squared) return repeat(matrix, class_entries(use));
  if (matrix.rows != matrix.columns) return matrix;
  constexpr double most_multiplications = 1e8;
  double multiplications = 1;
  for (const std::int64_t row : matrix.indices)
    multiplications += static_cast<double>(matrix.offsets[row + 1] - matrix.offsets[row]);
  const auto affordable = static_cast<std::int64_t>(most_multiplications / multiplications);
  const std::int64_t entries = std::max<std::int64_t>(affordable, 1) * matrix.entries();
  return repeat(matrix, std::min(entries, class_entries(use)), 0);
}

/// Removes and returns the text after the last colon, if that is a number; else returns -1.
int take_number(std::string& text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string::npos) return -1;
  int number = -1;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data() + colon + 1, end, number).ptr != end || number < 0) return -1;
  text.erase(colon);
  return number;
}

bool take_suffix(std::string& text, const std::string& suffix) {
  const bool found =
      text.size() > suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
  if (found) text.erase(text.size() - suffix.size());
  return found;
}

std::int64_t vertex_pairs(const Mesh& mesh) {
  std::int64_t pairs = 0;
  for (const auto& list : vertex_graph(mesh)) pairs += static_cast<std::int64_t>(list.size());
  return pairs;
}

Matrix finite_elements(bool elasticity, std::string source, std::int64_t wanted_entries) {
  const bool rcm = take_suffix(source, ":rcm");
  const int levels = take_number(source);
  Mesh mesh = source == "cube" ? random_cube() : read_gmsh(source);
  if (levels > 0) mesh = refine(std::move(mesh), levels);
  if (levels < 0) {
    // A refinement multiplies the pairs by 7 to 8, which spares counting them on the last mesh.
    for (std::int64_t entries = 0; entries < wanted_entries;) {
      entries = vertex_pairs(mesh) * (elasticity ? 9 : 1);
      if (entries >= wanted_entries) break;
      mesh = refine(std::move(mesh));
      entries *= 6;
    }
  }
  if (rcm) mesh = reorder(std::move(mesh));
  return elasticity ? assemble_elasticity(mesh) : assemble_poisson(mesh);
}

bool is_complex(const fs::path& file) {
  sptc::detail::TextReader in(file);
  return in.next_line() && in.words().size() > 3 && in.words()[3].find_first_of("cC") == 0;
}

}  // namespace

Input parse_input(const std::string& name, Use use) {
  const std::size_t colon = name.find(':');
  if (colon == std::string::npos || fs::exists(name)) {
    return {name, "file", [name] { return read_host_csr<double>(name); }};
  }
  const std::string kind = name.substr(0, colon);
  const std::string rest = name.substr(colon + 1);
  if (kind == "collection" || kind == "graph") {
    return {name, kind, [rest, use] { return vary(repeated(read_host_csr<double>(rest), use)); }};
  }
  if (kind == "mesh" || kind == "block") {
    return {name, kind, [=] { return finite_elements(kind == "block", rest, class_entries(use)); }};
  }
  std::string head = name;
  const int size = take_number(head);
  if (head == "rmat" && size >= 0) return {name, "graph", [size] { return vary(rmat(size)); }};
  const int points = take_number(head);
  if (head == "constant" && points >= 0) {
    return {name, kind, [=] { return grid_operator(points, size); }};
  }
  if (head == "variable" && points >= 0) {
    return {name, kind, [=] { return vary(grid_operator(points, size)); }};
  }
  if (head == "symmetric" && points >= 0) {
    return {name, kind, [=] { return vary_symmetrically(grid_operator(points, size)); }};
  }
  throw std::invalid_argument("unknown input '" + name + "'; the forms are\n" + input_forms);
}

std::vector<std::string> suite(const std::vector<std::string>& folders, Use use) {
  std::vector<fs::path> files;
  for (const std::string& folder : folders) {
    std::copy(fs::directory_iterator(folder), {}, std::back_inserter(files));
  }
  std::sort(files.begin(), files.end());
  std::vector<std::string> names;
  std::vector<std::string> meshes;
  for (const fs::path& file : files) {
    if (file.extension() == ".msh") meshes.push_back(file);
    if (use == Use::swept) continue;
    if (file.extension() != ".mtx" && file.stem().extension() != ".mtx") continue;
    if (is_complex(file)) {
      std::cerr << "leaving out " << file.string() << ", which is complex\n";
    } else {
      names.push_back("collection:" + file.string());
      if (use != Use::squared) names.push_back(file);
    }
  }
  if (meshes.empty()) meshes.emplace_back("cube");
  if (use == Use::swept) {
    names = {"constant:7:161", "constant:5:2048", "constant:27:100", "variable:7:161",
             "variable:27:100"};
    // Those that take longest to make come last.
    const std::string& first = meshes.front();
    const std::string& second = meshes[1 % meshes.size()];
    names.insert(names.end(),
                 {"mesh:" + second + ":2", "mesh:" + second + ":2:rcm", "block:" + first,
                  "block:" + second + ":rcm", "mesh:" + first, "mesh:" + first + ":rcm"});
    return names;
  }
  if (use == Use::squared) {
    std::vector<std::string> first{"constant:5:2048", "variable:7:128", "constant:27:72",
                                   "rmat:15"};
    for (const std::string& mesh : meshes)
      first.insert(first.end(), {"block:" + mesh, "mesh:" + mesh, "mesh:" + mesh + ":rcm"});
    names.insert(names.begin(), first.begin(), first.end());
    return names;
  }
  for (const std::string& mesh : meshes) {
    names.insert(names.end(), {"block:" + mesh, "block:" + mesh + ":rcm", "mesh:" + mesh,
                               "mesh:" + mesh + ":rcm"});
  }
  names.insert(names.end(), {"variable:5:2560", "variable:7:192", "variable:27:128",
                             "symmetric:5:2560", "symmetric:7:192", "symmetric:27:128", "rmat:21",
                             "constant:5:4096", "constant:7:256", "constant:27:256"});
  return names;
}

}  // namespace bench
