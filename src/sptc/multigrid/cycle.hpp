// The V- and W-cycle, full multigrid and the Kaskade cycle, on levels that its caller owns.
#pragma once

#include <sptc/multigrid/smoother.hpp>

namespace sptc::detail::multigrid {

/// A level that is smoothed.
struct Level {
  std::int64_t rows = 0;
  Smoother* pre_smoother = nullptr;
  Operator* matrix = nullptr;  ///< of that smoother, and of the residual
  /// The rest is not used if nothing lies below. These two may be the same as those above.
  Smoother* post_smoother = nullptr;
  Operator* post_matrix = nullptr;
  Operator* restriction = nullptr;
  Operator* interpolation = nullptr;
  int visits = 1;  ///< to the level below: 1 in a V-cycle, 2 in a W-cycle
};

/// In full multigrid and the Kaskade cycle, each level starts from the result of the one below. The
/// first improves that by a cycle, and the second only smooths it.
enum class Schedule { multiplicative, full, kaskade };

/// What lies below the last level that is smoothed.
struct CoarseSolver {
  std::int64_t rows = 0;
  /// Held in `Arithmetic::inverse_storage()`. If it is null, `solve` is called.
  Operator* inverse = nullptr;
  /// Stores in x `factor` times the solution, or times what this schedule makes of the guess. All
  /// arrays are of the cycle's scalars.
  std::function<void(Schedule, const void* b, const ScaledVector& guess, double factor, void* x)>
      solve{};
  /// Of the inverse's rows, if the choice of arithmetic is to heed them.
  std::optional<Interval> magnitudes{};
};

/// Its caller lists the levels and defines their smoothers; asks for the `arithmetic`; calls
/// `reserve`; and then prepares the smoothers and the operators in that arithmetic.
class Cycle {
 public:
  std::vector<Level> levels;  ///< from the finest
  std::optional<CoarseSolver> coarse_solver;
  Schedule schedule = Schedule::multiplicative;

  /// The narrowest that suits the levels, for a caller whose scalars have so many bytes.
  Arithmetic arithmetic(Precision precision, int outer_bytes) const;
  /// Allocates its vectors and those of the smoothers, unless they are large enough.
  void reserve(const VectorKernels& kernels);
  /// Frees its own vectors, until the next `reserve`.
  void release();
  /// Of its vectors and those of the smoothers.
  std::int64_t bytes() const;

  /// Stores in x the result of so many cycles from zero, and neither waits nor allocates. Both
  /// arrays hold the caller's scalars. In narrow arithmetic `norm` is any norm of b, and otherwise
  /// 1. Only a multiplicative cycle is repeated.
  void apply(const VectorKernels& kernels, const void* b, double norm, void* x, int cycles) const;
  /// The same for a block, in the cycle's own scalars. The result lasts until the next call. It
  /// needs operators, smoothers and a coarse solver that take blocks, and a `reserve` of that
  /// width.
  ScaledVector apply_to_block(const VectorKernels& kernels, const void* b, int cycles) const;

  /// One multiplicative cycle from x, or from zero, in the caller's arithmetic. It ends after the
  /// first smoothing, and gives true, if `is_small` accepts the residual then. That may be empty.
  bool improve(const VectorKernels& kernels, const void* b, void* x, bool from_zero,
               const std::function<bool(const void* residual)>& is_small) const;

 private:
  struct LevelVectors {
    Iterates work;
    WorkVector coarse_b;
  };

  std::int64_t rows_at(std::size_t depth) const;
  bool has_level_below(std::size_t depth) const;
  std::vector<Smoother*> smoothers_at(std::size_t depth) const;
  ScaledVector iterate_on(const VectorKernels& kernels, const void* b, int cycles,
                          Output* output) const;
  void visit(const VectorKernels& kernels, std::size_t depth, const void* b, ScaledVector& x,
             Output* output) const;
  /// The two halves of a visit to a level that has one below. The first gives the residual.
  const void* smooth(const VectorKernels& kernels, std::size_t depth, const void* b,
                     ScaledVector& x) const;
  void correct(const VectorKernels& kernels, std::size_t depth, const void* b, const void* residual,
               ScaledVector& x, Output* output) const;
  void restrict_from(const VectorKernels& kernels, std::size_t depth, const void* fine) const;
  void add_interpolated(const VectorKernels& kernels, std::size_t depth, const ScaledVector& coarse,
                        ScaledVector& x) const;
  ScaledVector rise(const VectorKernels& kernels, std::size_t depth, const void* b,
                    Output* output) const;
  void solve_coarse(const VectorKernels& kernels, Schedule part, const void* b,
                    ScaledVector& x) const;
  void store(const VectorKernels& kernels, const ScaledVector& x, const void* b,
             const Output& output) const;

  std::vector<LevelVectors> vectors_;
  WorkVector narrow_b_;
  WorkVector coarse_x_;
};

}  // namespace sptc::detail::multigrid
