// Several solves with the same equations. Each is an ordinary iteration, which runs until it needs
// a pass, a product or the preconditioner; each is then applied to all that wait for it, together.
#pragma once

#include <sptc/krylov/iteration.hpp>
#include <sptc/sparse/columns.hpp>

namespace sptc::detail::krylov {

/// What `System` does for one vector, for several.
class BlockSystem {
 public:
  BlockSystem() = default;
  BlockSystem(const BlockSystem&) = delete;
  BlockSystem& operator=(const BlockSystem&) = delete;
  virtual ~BlockSystem() = default;

  virtual void multiply(const ColumnList& x, const ColumnList& y) = 0;
  virtual void precondition(const ColumnList& r, const ColumnList& z) = 0;
};

struct ColumnSolve {
  Observer* observer;
  const double* b;
  double* x;
};

/// Collective, for at most `most_columns`. Of the `single` system it uses the description and the
/// sums over ranks. It may go on with a column for some products after its end. What any solve
/// throws ends all.
std::vector<Outcome> solve_in_lockstep(const Place& place, System& single, BlockSystem& blocks,
                                       const Settings& settings,
                                       const std::vector<ColumnSolve>& solves);

}  // namespace sptc::detail::krylov
