// Linear finite elements. A small mass term makes both matrices positive definite.
#pragma once

#include "generators.hpp"
#include "mesh.hpp"

namespace bench {

Matrix assemble_poisson(const Mesh& mesh);
/// Three unknowns a node, numbered together.
Matrix assemble_elasticity(const Mesh& mesh);

}  // namespace bench
