// Times SpMM and its rivals on one matrix.
#pragma once

#include "inputs.hpp"
#include "results.hpp"

namespace bench {

/// The operands of a product, and the methods to time on them.
struct SpmmCase {
  int n;
  bool by_columns;
  std::string vectors;  ///< the type of x; y is fp32 unless that is fp64
  sptc::Precision precision;
  std::vector<sptc::Method> methods;
  bool reorder;
};

/// Takes the cases whose y is of this type. Throws if any product, a rival's too, breaks the
/// accuracy contract.
template <class Scalar>
void time_spmm(const Input& input, const Matrix& matrix, const std::vector<SpmmCase>& cases,
               Log& log);

}  // namespace bench
