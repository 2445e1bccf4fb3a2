// A preconditioned Krylov method for a Kokkos Kernels CrsMatrix.
#pragma once

#include <sptc/multigrid.hpp>

namespace sptc {

enum class KrylovMethod { cg, gmres, fgmres, bcgs };

enum class Preconditioner {
  none,
  jacobi,
  multigrid,  ///< by smoothed aggregation
};

struct SolverOptions {
  KrylovMethod method = KrylovMethod::gmres;
  Preconditioner preconditioner = Preconditioner::multigrid;
  /// It stops once the norm of b - A x is at most this share of that of b.
  double tolerance = 1e-8;
  std::int64_t max_iterations = 10'000;
  int restart = 30;
  /// The unknowns of a node, which are numbered together.
  int block_size = 1;
  /// Whole vectors, one after another. With none, it has a constant for each unknown of a node.
  std::vector<double> near_null_space{};
  MultigridOptions cycle{};
};

struct SolveResult {
  bool converged = false;
  std::int64_t iterations = 0;
  /// Of b - A x, as the method's recurrence has it.
  double residual_norm = 0;
  /// For people to read; its wording may change.
  std::string reason;
};

/// Holds its own copy of the matrix, and must be destroyed before Kokkos is finalized. Its calls
/// must not run at the same time, and each must name the same kind of execution space.
class Solver {
 public:
  /// Waits for `exec`. Throws std::invalid_argument if the matrix is not square or not sound, an
  /// option is out of range, or the preconditioner meets a zero on the diagonal.
  template <class Exec, class Matrix>
  Solver(const Exec& exec, const Matrix& A, const SolverOptions& options = {}) {
    static_assert(std::is_same_v<typename Matrix::non_const_value_type, double>,
                  "sptc::Solver: the scalar type must be double");
    static_assert(detail::can_access<Exec, Matrix>,
                  "sptc::Solver: the execution space must be able to access the matrix");
    set_up(detail::multigrid::as_space(exec), detail::csr_of(A), options);
  }

  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  ~Solver() = default;

  /// Starts from x, and waits for `exec`. Both vectors are contiguous. Throws
  /// std::invalid_argument, with x untouched, if b or x does not fit or they overlap.
  template <class Exec, class B, class X>
  [[nodiscard]] SolveResult solve(const Exec& exec, const B& b, const X& x) {
    static_assert(int{B::rank} == 1 && int{X::rank} == 1, "sptc::Solver: b and x must have rank 1");
    static_assert(std::is_same_v<typename B::non_const_value_type, double> &&
                      std::is_same_v<typename X::value_type, double>,
                  "sptc::Solver: b and x must hold double, and x must not be const");
    static_assert(detail::can_access<Exec, B> && detail::can_access<Exec, X>,
                  "sptc::Solver: the execution space must be able to access b and x");
    return run(detail::multigrid::as_space(exec), detail::shape_of(b), detail::shape_of(x));
  }

  /// It has no levels unless the preconditioner is multigrid.
  MultigridReport report() const;

 private:
  class State;

  void set_up(const detail::Space& space, const detail::Csr& A, const SolverOptions& options);
  SolveResult run(const detail::Space& space, const detail::VectorShape& b,
                  const detail::VectorShape& x);

  std::shared_ptr<State> state_;
};

}  // namespace sptc
