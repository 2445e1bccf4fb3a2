#include "report/summary.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

namespace sptc::plugin {
namespace {

/// In the order of `Stage`.
constexpr std::array stage_names{"conversion",      "steps",    "iteration",     "set-up",
                                 "preconditioner",  "cycle",    "factorisation", "sweeps",
                                 "sparse products", "products", "dense products"};

struct Line {
  StageRun run;
  double seconds = 0;
};

struct Table {
  std::string title;
  /// By stage; sptc's lines come first, one for each method, and then a single one of PETSc's.
  std::map<std::tuple<Stage, bool, std::string>, Line> lines{};
};

struct Summary {
  bool is_wanted = false;
  std::vector<Table> tables;
  std::string solver;  ///< the title of the outermost that is running
  std::array<bool, stage_names.size()> is_running{};
};

/// Never destroyed: PETSc may outlast any static object.
Summary& summary() {
  static auto* const only = new Summary;
  return *only;
}

void enter(const StageRun& run, double seconds) {
  if (run.calls == 0) return;
  std::vector<Table>& tables = summary().tables;
  const std::string title = summary().solver.empty() ? "outside any solver" : summary().solver;
  auto table = std::find_if(tables.begin(), tables.end(),
                            [&](const Table& each) { return each.title == title; });
  if (table == tables.end()) table = tables.insert(table, {title});
  const auto [entry, is_new] =
      table->lines.try_emplace({run.stage, !run.by_sptc, run.by_sptc ? run.how : ""}, Line{run});
  Line& line = entry->second;
  line.seconds += seconds;
  if (is_new) return;
  line.run.calls += run.calls;
  if (run.rows >= line.run.rows)
    line.run = {run.stage, run.by_sptc, run.how, line.run.calls, run.rows};
}

PetscErrorCode timed(Stage stage, const Work& body, double* seconds) {
  PetscFunctionBegin;
  PetscCall(wait_for_gpu());
  const double start = MPI_Wtime();
  PetscCall(with_value(summary().is_running[static_cast<std::size_t>(stage)], true, body));
  PetscCall(wait_for_gpu());
  *seconds = MPI_Wtime() - start;
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool is_running(Stage stage) { return summary().is_running[static_cast<std::size_t>(stage)]; }

/// Smoothers and estimates of eigenvalues are solves too, but count as a part of their stage.
bool is_part_of_another(Stage stage) {
  const bool is_inner =
      is_running(Stage::set_up) || is_running(Stage::preconditioner) || is_running(Stage::cycle);
  return is_running(stage) ||
         (is_inner && (stage == Stage::iteration || stage == Stage::preconditioner));
}

PetscErrorCode print_table(const Table& table) {
  PetscFunctionBegin;
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "  %s\n    %-17s%-6s%8s%10s  %s\n", table.title.c_str(),
                        "stage", "by", "calls", "seconds", "how, or why not"));
  for (const auto& [key, line] : table.lines) {
    const StageRun& run = line.run;
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "    %-17s%-6s%8" PetscInt64_FMT "%10.4f  %s\n",
                          stage_names[static_cast<std::size_t>(run.stage)],
                          run.by_sptc ? "sptc" : "PETSc", static_cast<PetscInt64>(run.calls),
                          line.seconds, run.how.c_str()));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode print_summary() {
  const Summary all = std::exchange(summary(), {});
  // Products by sptc, products by PETSc, and sptc's other stages.
  std::array<PetscInt64, 3> counts{};

  PetscFunctionBegin;
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "sptc summary, from rank 0:\n"));
  for (const Table& table : all.tables) {
    PetscCall(print_table(table));
    for (const auto& [key, line] : table.lines) {
      if (line.run.stage >= Stage::products) counts[line.run.by_sptc ? 0 : 1] += line.run.calls;
      if (line.run.stage < Stage::products && line.run.by_sptc) counts[2] += line.run.calls;
    }
  }
  PetscCallMPI(
      MPI_Allreduce(MPI_IN_PLACE, counts.data(), 3, MPIU_INT64, MPI_SUM, PETSC_COMM_WORLD));
  if (counts[0] + counts[2] == 0) {
    PetscCall(PetscPrintf(
        PETSC_COMM_WORLD, "  sptc did nothing, %s\n",
        counts[1] > 0
            ? "for the reasons above. Where it only expects no gain, force it by -mat_sptc_method "
              "sliced, or for solvers and time steps -sptc_solvers always"
            : "since no matrix of its types was multiplied. If others were, add -mat_type aijsptc, "
              "for a DM's matrices -dm_mat_type aijsptc, or for PETSc's GPU types -sptc_all"));
  }
  PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                        "  all ranks: %" PetscInt64_FMT
                        " products by sptc's kernels, %" PetscInt64_FMT " by PETSc's\n",
                        counts[0], counts[1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// The product that `after` has more of than `before`; it has no calls if there is none.
StageRun newest_product(const std::vector<Use>& before, const std::vector<Use>& after) {
  auto earlier = before.begin();
  for (const Use& use : after) {
    // A kind that is new has been put in among the others.
    const bool is_known =
        earlier != before.end() &&
        std::tie(earlier->transposed, earlier->precision, earlier->fused, earlier->dense) ==
            std::tie(use.transposed, use.precision, use.fused, use.dense) &&
        earlier->report.products <= use.report.products;
    const std::int64_t calls = use.report.products - (is_known ? earlier->report.products : 0);
    const bool by_sptc = use.own_products > (is_known ? earlier->own_products : 0);
    if (is_known) ++earlier;
    if (calls == 0) continue;
    return {
        use.dense ? Stage::dense_products : Stage::products, by_sptc,
        by_sptc ? describe_method(use.report) + (use.fused ? ", fused" : "") : use.report.reason,
        calls};
  }
  return {Stage::products, false, "", 0};
}

}  // namespace

PetscErrorCode start_summary() {
  summary().is_wanted = true;
  return PetscRegisterFinalize(print_summary);
}

bool summary_is_wanted() { return summary().is_wanted; }

SolverScope::SolverScope(PC pc) {
  if (summary_is_wanted()) open("linear solver with", object(pc));
}

SolverScope::SolverScope(TS ts) {
  if (summary_is_wanted()) open("time stepper", object(ts));
}

void SolverScope::open(const std::string& solver, PetscObject owner) {
  is_outermost_ = summary().solver.empty();
  if (!is_outermost_) return;
  summary().solver = solver + " " + type_name_or(owner, "none");
  if (owner->prefix != nullptr) summary().solver += std::string(", prefix ") + owner->prefix;
}

SolverScope::~SolverScope() {
  if (is_outermost_) summary().solver.clear();
}

PetscErrorCode time_stage(Stage stage, const Work& body,
                          const std::function<StageRun()>& describe) {
  double seconds = 0;

  PetscFunctionBegin;
  if (is_part_of_another(stage)) PetscFunctionReturn(body());
  PetscCall(timed(stage, body, &seconds));
  enter(describe(), seconds);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode time_products(const Tracked& matrix, Mat A, const Work& body) {
  double seconds = 0;

  PetscFunctionBegin;
  if (is_running(Stage::products)) PetscFunctionReturn(body());
  const std::vector<Use> before = matrix.uses();
  PetscCall(timed(Stage::products, body, &seconds));
  StageRun run = newest_product(before, matrix.uses());
  run.rows = A->rmap->N;
  enter(run, seconds);
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
