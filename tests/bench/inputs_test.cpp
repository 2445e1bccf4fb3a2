// The benchmark's matrices are what their names say.
#include "inputs.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "elements.hpp"
#include "results.hpp"
#include "support/files.hpp"

namespace bench {
namespace {

using testing::HasSubstr;

Matrix made(const std::string& name) { return parse_input(name).make(); }

/// x' A x, where `field(point, unknown)` gives x.
template <class Field>
double energy(const Matrix& A, const Mesh& mesh, const Field& field) {
  const auto unknowns = A.rows / static_cast<std::int64_t>(mesh.points.size());
  const auto x = [&](std::int64_t i) { return field(mesh.points[i / unknowns], i % unknowns); };
  double sum = 0;
  for (std::int64_t i = 0; i < A.rows; ++i) {
    for (auto e = A.offsets[i]; e < A.offsets[i + 1]; ++e)
      sum += x(i) * A.values[e] * x(A.indices[e]);
  }
  return sum;
}

std::int64_t bandwidth(const Matrix& A) {
  std::int64_t widest = 0;
  for (std::int64_t i = 0; i < A.rows; ++i) widest = std::max(widest, i - A.indices[A.offsets[i]]);
  return widest;
}

const std::string unit_brick =
    "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n9\n1 0 0 0\n2 1 0 0\n3 1 1 0\n4 0 1 0\n5 0 0 "
    "1\n6 1 0 1\n7 1 1 1\n8 0 1 1\n9 5 5 5\n"
    "$EndNodes\n$Elements\n2\n1 3 2 0 0 1 2 3 4\n2 5 2 0 0 1 2 3 4 5 6 7 8\n$EndElements\n";

TEST(Inputs, GridsHaveTheirEntries) {
  EXPECT_EQ(made("constant:5:10").entries(), 5 * 100 - 4 * 10);
  EXPECT_EQ(made("constant:7:4").entries(), 7 * 64 - 6 * 16);
  const Matrix varied = made("variable:27:4");
  EXPECT_EQ(std::set<double>(varied.values.begin(), varied.values.end()).size(), 10U * 10 * 10);
}

TEST(Inputs, ElementsHaveTheEnergiesOfTheUnitCube) {
  const Mesh bricks = refine(read_gmsh(test::TemporaryFile(unit_brick).path()), 2);
  EXPECT_EQ(bricks.points.size(), 125U);
  for (const Mesh& mesh : {bricks, reorder(refine(random_cube()))}) {
    // The mass term adds less than 0.03.
    EXPECT_NEAR(
        energy(assemble_poisson(mesh), mesh, [](const Point& p, auto) { return p[0] + 2 * p[2]; }),
        5, 0.03);
    const Matrix A = assemble_elasticity(mesh);
    EXPECT_NEAR(energy(A, mesh, [](const Point& p, auto i) { return i == 0 ? p[0] : 0; }), 1.5 + 2,
                0.03);
    EXPECT_NEAR(
        energy(A, mesh, [](const Point& p, auto i) { return i == 0   ? p[1]
                                                            : i == 1 ? -p[0]
                                                                     : 0; }),
        0, 0.03);
  }
}

TEST(Inputs, RefinedMeshesHaveTheirKnownCounts) {
  const char* root = std::getenv("SPTC_TEST_DATA");
  const std::string folder = std::string(root != nullptr ? root : "") + "/meshes/";
  if (!std::filesystem::exists(folder + "hinge_tet.msh"))
    GTEST_SKIP() << "SPTC_TEST_DATA has no meshes";
  EXPECT_EQ(made("mesh:" + folder + "hinge_tet.msh:2").entries(), 429662);
  EXPECT_EQ(made("block:" + folder + "unstructured_hex.msh:1").entries(), 9 * 91213);
}

TEST(Inputs, RcmNarrowsTheBand) {
  EXPECT_LT(4 * bandwidth(made("mesh:cube:1:rcm")), bandwidth(made("mesh:cube:1")));
}

TEST(Inputs, NoTwoCopiesShareOffsets) {
  const Matrix A = repeat(grid_operator(5, 1), 3);
  EXPECT_EQ(A.indices, (std::vector<std::int32_t>{0, 2, 4}));
}

TEST(Inputs, RmatIsSkewed) {
  const Matrix A = made("rmat:10");
  EXPECT_GT(A.offsets[1], 20 * A.entries() / A.rows);
}

TEST(Inputs, BadNamesAndMeshesAreRefused) {
  for (const char* name :
       {"constant:7", "constant:9:4", "constant:7:2000", "rmat:40", "stencil:1"}) {
    EXPECT_THROW(made(name), std::invalid_argument) << name;
  }
  const auto refuses = [](const std::string& bytes, const char* cause) {
    EXPECT_THAT([&] { read_gmsh(test::TemporaryFile(bytes).path()); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr(cause)));
  };
  refuses("$MeshFormat\n4.1 0 8\n", ":2: only Gmsh 2 text files");
  refuses(unit_brick.substr(0, 80), "is missing");
  refuses(unit_brick.substr(0, unit_brick.size() - 15) + "77\n",
          ":19: the element names a node that does not exist");
}

TEST(Results, FileNamesStayTextInASpreadsheet) {
  Result result;
  result.input = "=1,\"2\".mtx";
  std::ostringstream out;
  write_csv(out, result);
  EXPECT_THAT(out.str(), testing::StartsWith("spmv,\"'=1,\"\"2\"\".mtx\","));
}

}  // namespace
}  // namespace bench
