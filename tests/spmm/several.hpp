// Calls of sptc::spmv with several vectors, from and to plain ones.
#pragma once

#include "support/product.hpp"

namespace test {

struct Storage {
  bool by_columns = true;
  int padding = 0;  ///< after each column or row: NaN in x, and 99 in y
  int offset = 0;   ///< elements before the first
};

constexpr Storage by_rows{false};

enum class Types { doubles, floats, half_x };

struct SeveralCall {
  Place place;
  sptc::Options options;
  Storage x_storage{};
  Storage y_storage{};
  Types types = Types::doubles;
  const char* mode = "N";
  double alpha = 1;
  double beta = 0;
  Columns y = {};  ///< NaN, if empty
  /// If given, the call is repeated with these values in the matrix, after a refresh.
  Vector new_values = {};
};

struct SeveralOutcome {
  Columns y;
  sptc::Report report;
};

/// False for a GPU that lacks the method's instructions.
bool runs_at(Place place, sptc::Method method);

/// Also expects the padding of y to be untouched.
SeveralOutcome multiply_several(const Matrix& A, const Columns& x, const SeveralCall& call);

/// Rounds A and x to the call's types first. Returns the report.
sptc::Report expect_contract(Matrix A, Columns x, const SeveralCall& call);

}  // namespace test
