// The names by which the benchmark knows its inputs.
#pragma once

#include <functional>

#include "generators.hpp"

namespace bench {

struct Input {
  std::string name;
  std::string matrix_class;
  std::function<Matrix()> make;
};

/// One line for each form of name.
extern const char* const input_forms;

/// A matrix that is to be squared is made smaller, and its copies keep it square.
enum class Use { with_vectors, squared, swept };

/// Throws std::invalid_argument for a name that is neither a generator's nor a file's.
Input parse_input(const std::string& name, Use use = Use::with_vectors);

/// The standard set: the generators, and the meshes and real-valued matrices in these folders.
/// That for sweeps has no such matrices, and at most two meshes.
std::vector<std::string> suite(const std::vector<std::string>& folders,
                               Use use = Use::with_vectors);

/// Writes what PETSc's MatLoad reads, with 32-bit indices and real fp64 scalars.
void save_for_petsc(const Matrix& matrix, const std::string& path);

}  // namespace bench
