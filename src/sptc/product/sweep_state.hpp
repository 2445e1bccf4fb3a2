// What stands behind sptc's public triangular solve and Gauss-Seidel: the checks at the door, and
// the contents of a handle.
#pragma once

#include <sptc/product/handle_state.hpp>

namespace sptc {

enum class Triangle { lower, upper };

/// The texts are for people to read; their wording may change.
struct SweepReport {
  std::string method;  ///< the order of each triangle; empty without a symbolic phase
  std::string device;
  std::int64_t levels = 0;  ///< the rows in the longest chain of which each waits for the last
  std::int64_t extra_bytes = 0;
  double symbolic_seconds = 0;
};

/// A few lines of text, each ending in a newline.
std::string to_string(const SweepReport& report);

namespace detail {

struct SweptMatrix {
  Csr matrix;
  /// The lengths of its Views.
  std::int64_t offsets;
  std::int64_t values;
  /// While its values live, no others can take their address and pass for them.
  std::any keeper;
};

/// A triangular solve is one iteration from zero, in one direction.
struct SweepCall {
  bool forward;
  bool backward;
  bool from_zero = true;
  double omega = 1;
  int iterations = 1;
};

class SweepState {
 public:
  /// The name is that of the calls, for their errors.
  SweepState(const char* name, bool forward, bool backward);
  SweepState(const SweepState&) = delete;
  SweepState& operator=(const SweepState&) = delete;
  ~SweepState();

  void symbolic(const Space& space, const SweptMatrix& a);
  void numeric(const Space& space, const SweptMatrix& a);
  void values_changed();
  /// It takes the values first, if they are new.
  void solve(const Space& space, const SweptMatrix& a, const VectorShape& b, const VectorShape& x);
  /// Needs a numeric phase.
  void relax(const Space& space, const SweptMatrix& a, const VectorShape& b, const VectorShape& x,
             const SweepCall& call);

  SweepReport report() const;

 private:
  struct Analysis;

  [[noreturn]] void refuse(const std::string& cause) const;
  void check_pattern(const Space& space, const Pattern& a) const;
  /// Throws unless there is one for a matrix of that size, in that kind of space.
  Analysis& analysis_for(const Space& space, const SweptMatrix& a) const;
  void take_values(const Space& space, const SweptMatrix& a, double omega);
  void apply(const Space& space, const SweptMatrix& a, const VectorShape& b, const VectorShape& x,
             const SweepCall& call);

  const char* name_;
  SweepCall solve_;
  std::unique_ptr<Analysis> analysis_;
};

}  // namespace detail
}  // namespace sptc
