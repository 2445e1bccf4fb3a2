// One system, solved with a matrix of one type and then of another.
#pragma once

#include "plugin/support.hpp"

namespace test {

struct Solved {
  Vector x;
  Vector history;
  PetscInt iterations = 0;
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  /// How often sptc's own iteration ran.
  int own_solves = 0;
};

struct Case {
  Matrix matrix;
  std::string options;
  /// Comes after KSPSetFromOptions.
  std::function<void(KSP, Mat)> prepare{};
  /// In place of the one solve.
  std::function<void(KSP, Mat, Vec b, Vec x)> solve{};
  Vector b{};  ///< a ramp, if empty
  bool keeps_history = true;
};

/// Five points with values that vary, which are symmetric unless there is wind.
Matrix diffusion(int side, double wind = 0);

/// The guess, if the options allow one, is a ramp.
Solved run(const char* type, const Case& which, const std::string& more = "");

void expect_same(const Solved& ours, const Solved& stock, double tolerance = 1e-7);

/// Compares aijsptc with aij, checks that sptc did the iteration, and returns that run.
Solved expect_own_and_same(const Case& which, double tolerance = 1e-7);

}  // namespace test
