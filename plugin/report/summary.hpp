// -sptc_summary: for each solver, who ran which stage, for how long, and why.
#pragma once

#include <functional>
#include <string>

#include "report/tracked.hpp"

namespace sptc::plugin {

/// Arranges for the summary to be printed by PetscFinalize.
PetscErrorCode start_summary();
bool summary_is_wanted();

/// In the order of the table.
enum class Stage {
  conversion,
  steps,
  iteration,
  set_up,
  preconditioner,
  cycle,
  factorisation,
  sweeps,
  sparse_products,
  products,
  dense_products
};

struct StageRun {
  Stage stage;
  bool by_sptc;
  std::string how;         ///< or why not
  std::int64_t calls = 1;  ///< with none, it is not listed
  /// Of the matrix. Where PETSc ran a stage for several, the largest gives the reason.
  std::int64_t rows = 0;
};

/// Puts the stages that run while it lives into one table, unless a solver is running already. A
/// preconditioner stands for its KSP too, since it is set up apart from the solve.
class SolverScope {
 public:
  explicit SolverScope(PC pc);
  explicit SolverScope(TS ts);
  SolverScope(const SolverScope&) = delete;
  SolverScope& operator=(const SolverScope&) = delete;
  ~SolverScope();

 private:
  void open(const std::string& solver, PetscObject owner);

  bool is_outermost_ = false;
};

using Work = std::function<PetscErrorCode()>;

/// Times the body, and then asks what it was. Its time includes that of the stages inside it.
PetscErrorCode time_stage(Stage stage, const Work& body, const std::function<StageRun()>& describe);
PetscErrorCode time_products(const Tracked& matrix, Mat A, const Work& body);

/// These two cost nothing without a summary.
template <class Body, class Describe>
PetscErrorCode summarised(Stage stage, const Body& body, const Describe& describe) {
  return summary_is_wanted() ? time_stage(stage, body, describe) : body();
}

template <class Body>
PetscErrorCode summarised_products(const Tracked& matrix, Mat A, const Body& body) {
  return summary_is_wanted() ? time_products(matrix, A, body) : body();
}

}  // namespace sptc::plugin
