// Runs what it can of the program's own preconditioner, which keeps its type and its settings.
#pragma once

#include "pc/fused_cycle.hpp"
#include "pc/gamg/set_up.hpp"
#include "pc/narrow_solve.hpp"
#include "pc/polynomial.hpp"

namespace sptc::plugin {

/// Kept on a PC, through any change of its type.
struct Takeover {
  /// By -pc_type sptc.
  bool is_switched_on = false;
  bool fuses = true;
  /// While none of the program's code has run since the last application.
  bool is_unchanged = false;
  Narrowing narrowing;
  ChebyshevPolynomial polynomial;
  FusedCycle cycle;
  GamgOutcome hierarchy;

  /// Whether the program has asked for sptc in this preconditioner, whatever its matrix.
  bool is_asked_for() const {
    return is_switched_on || is_narrow(narrowing.asked) || polynomial.degree > 1;
  }
};

bool is_multigrid(PC pc);
/// Whether it only scales each row.
bool is_plain_diagonal(PC pc);
/// Collective. Whether sptc runs this preconditioner, or most of it.
PetscErrorCode is_own_preconditioner(PC pc, bool* is);

/// Collective. Does nothing unless it has a cycle that takes them together.
PetscErrorCode cycle_on_columns(PC pc, bool on_gpu, const ColumnList& b, const ColumnList& x,
                                bool* is_done);

/// Gives null if it has none.
PetscErrorCode find_takeover(PC pc, Takeover** found);
PetscErrorCode get_takeover(PC pc, Takeover** found);

/// Must be called again after a change of type or of the options.
PetscErrorCode install_takeover(PC pc);

}  // namespace sptc::plugin
