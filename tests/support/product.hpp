// One call of sptc::spmv, from and to plain vectors.
#pragma once

#include <sptc/report.hpp>

#include "support/matrices.hpp"
#include "support/places.hpp"

namespace test {

struct Call {
  Place place;
  sptc::Options options;
  const char* mode = "N";
  double alpha = 1;
  double beta = 0;
  Vector y = {};  ///< NaN, if empty
};

struct Outcome {
  Vector y;
  sptc::Report report;
};

/// For float and double.
template <class Scalar = double>
Outcome multiply(const Matrix& A, const Vector& x, const Call& call);

}  // namespace test
