#include "summary.hpp"

#include <array>
#include <sstream>
#include <unordered_map>

#include "operator.hpp"
#include "petscsptc.h"

namespace sptc::plugin {
namespace {

struct Registry {
  bool summary_wanted = false;
  std::int64_t enrolled = 0;
  std::unordered_map<Operator*, std::int64_t> live;
  /// By the order in which the matrices were made.
  std::map<std::int64_t, std::string> lines;
  /// By sptc's kernels, and by PETSc's.
  std::array<PetscInt64, 2> products{};
};

/// Never destroyed: matrices and Kokkos may outlast any static object.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

void record(const Operator& op, std::int64_t number) {
  Registry& all = registry();
  if (!all.summary_wanted || op.off_diagonal) return;
  std::string line;
  for (const auto& [kind, plan] : op.plans()) {
    const Report& report = plan.report();
    if (report.products == 0) continue;
    line += (line.empty() ? "" : "; ") + std::to_string(report.products) +
            (kind.first ? " transposed" : "") + " products by " + name(report.method) + " in " +
            name(report.precision) + (report.emulated ? " (emulated)" : "");
    all.products[0] += plan.own_products();
    all.products[1] += report.products - plan.own_products();
  }
  if (!line.empty()) all.lines[number] = op.label() + ": " + line;
}

PetscErrorCode print_summary() {
  Registry& all = registry();

  PetscFunctionBegin;
  for (const auto& [op, number] : all.live) record(*op, number);
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "sptc summary, for the matrices on rank 0:\n"));
  for (const auto& [number, line] : all.lines)
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "  %s\n", line.c_str()));
  PetscCallMPI(
      MPI_Allreduce(MPI_IN_PLACE, all.products.data(), 2, MPIU_INT64, MPI_SUM, PETSC_COMM_WORLD));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                        "  all ranks: %" PetscInt64_FMT
                        " products by sptc's kernels, %" PetscInt64_FMT " by PETSc's\n",
                        all.products[0], all.products[1]));
  all.summary_wanted = false;
  all.lines.clear();
  all.products = {};
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

void enrol(Operator* op) { registry().live[op] = registry().enrolled++; }

void retire(Operator* op) {
  record(*op, registry().live[op]);
  registry().live.erase(op);
}

void release_all_formats() {
  for (const auto& [op, number] : registry().live) op->release_formats();
}

PetscErrorCode start_summary() {
  PetscBool wanted = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetBool(nullptr, nullptr, "-sptc_summary", &wanted, nullptr));
  registry().summary_wanted = wanted == PETSC_TRUE;
  if (wanted == PETSC_TRUE) PetscCall(PetscRegisterFinalize(print_summary));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode view_reports(const Operator& op, PetscViewer viewer) {
  std::string text;

  PetscFunctionBegin;
  for (const auto& [kind, plan] : op.plans()) {
    const auto& [transposed, precision] = kind;
    text += std::string("sptc, ") + (transposed ? "transposed " : "") + "products" +
            (precision == Precision::native ? "" : std::string(" that may be ") + name(precision)) +
            ", on rank 0:\n";
    std::istringstream report(to_string(plan.report()));
    for (std::string line; std::getline(report, line);) text += "  " + line + "\n";
    if (precision == op.options().precision && is_narrow(plan.report().precision)) {
      text +=
          "  warning: -mat_sptc_precision rounds the operator that is solved; -pc_type sptc rounds "
          "only the preconditioner\n";
    }
  }
  if (op.staged_products > 0) {
    text +=
        "sptc, warning: " + std::to_string(op.staged_products) +
        " products copied vectors to the GPU and back; vectors of type kokkos would stay there\n";
  }
  // Line by line, so that each is indented.
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);)
    PetscCall(PetscViewerASCIIPrintf(viewer, "%s\n", line.c_str()));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin

PetscErrorCode MatSptcGetProductCounts(Mat A, PetscInt64* by_sptc, PetscInt64* by_petsc) {
  sptc::plugin::OperatorPtr op;
  PetscInt64 own = 0;
  PetscInt64 all = 0;

  PetscFunctionBegin;
  PetscValidHeaderSpecific(A, MAT_CLASSID, 1);
  PetscCall(sptc::plugin::find_operator(A, &op));
  if (op) {
    for (const auto& [kind, plan] : op->plans()) {
      own += plan.own_products();
      all += plan.report().products;
    }
  }
  if (by_sptc != nullptr) *by_sptc = own;
  if (by_petsc != nullptr) *by_petsc = all - own;
  PetscFunctionReturn(PETSC_SUCCESS);
}
