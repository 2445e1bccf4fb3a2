#include "stencil/matrix.hpp"

#include <cmath>

#include <sptc/core/requests.hpp>
#include <sptc/stencil/matrix/factors.hpp>

#include "aij/aijsptc.hpp"
#include "petscsptc.h"
#include "stencil/operations.hpp"

namespace sptc::plugin {
namespace {

Report report_of(const ReadyProduct& ready) {
  if (!ready.is_ready()) return ready.report;
  Report report = ready.product ? ready.product->report() : Report();
  if (ready.format && ready.format->exists()) {
    const std::int64_t of_product = report.extra_bytes;
    report = ready.format->report();
    report.reason = "a format of aijsptc's is faster for these rows, and " + report.reason +
                    "; stored on the host: " + ready.stored;
    report.extra_bytes += of_product;
  }
  if (ready.listed) {
    report.method = Method::direct;
    report.precision = detail::resolve(Precision::native, sizeof(PetscReal));
    report.units = "scalar units";
    report.device = "the host";
    report.reason =
        "done from a list of its rows, since they are few or the grid is thin; stored: " +
        ready.stored;
    report.extra_bytes = ready.listed->bytes();
  }
  if (ready.product) report.extra_bytes += ready.exchange->bytes();
  report.setup_seconds += ready.report.setup_seconds;
  report.analyses = ready.report.analyses;
  report.products = ready.report.products;
  return report;
}

/// For each function, whether it has one finite value on all ranks.
PetscErrorCode find_constants(MPI_Comm comm, const Entries& functions,
                              std::vector<bool>* constant) {
  std::vector<double> bounds;

  PetscFunctionBegin;
  for (const auto& [coupling, function] : functions) {
    const std::vector<double>& values = function.values();
    const bool single = values.size() == 1 && std::isfinite(values[0]);
    bounds.push_back(single ? values[0] : HUGE_VAL);
    bounds.push_back(single ? -values[0] : HUGE_VAL);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, bounds.data(), static_cast<int>(bounds.size()),
                             MPI_DOUBLE, MPI_MAX, comm));
  for (std::size_t i = 0; i < bounds.size(); i += 2)
    constant->push_back(bounds[i] == -bounds[i + 1]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode extend_one(MPI_Comm comm, Exchange& exchange, Piecewise* function) {
  const detail::grid::Shell& shell = exchange.routes().ghosts;

  PetscFunctionBegin;
  const std::vector<double> values =
      function->on(detail::stencil::Blocks::of_single_points(shell.inner));
  const std::vector<PetscReal> own(values.begin(), values.end());
  PetscCall(with_executor(false, [&](const Executor& executor) {
    return exchange.run(
        comm, executor, own.data(), [] {}, [](const Executor& /*side*/) {});
  }));
  const auto* ghosts = static_cast<const PetscReal*>(exchange.ghosts());
  *function = function->extended(shell, {ghosts, ghosts + shell.count()});
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

StencilMatrix::~StencilMatrix() {
  --alive;
  static_cast<void>(MatDestroy(&whole.matrix));
  static_cast<void>(MatDestroy(&diagonal_block.matrix));
}

std::vector<Use> StencilMatrix::uses() const {
  std::vector<Use> all;
  for (const auto& [kind, ready] : products) {
    const auto [transposed, precision, on_gpu, degree] = kind;
    all.push_back({transposed, precision, report_of(ready), ready.report.products, degree > 1});
  }
  return all;
}

void StencilMatrix::release_memory() {
  changed();
  for (auto& [key, exchange] : exchanges_) exchange.release_buffers();
}

void StencilMatrix::changed() {
  ++version;
  shortcuts = {};
  for (auto& [kind, ready] : products) {
    ready.report = report_of(ready);
    ready.drop();
  }
}

Exchange& StencilMatrix::exchange(const Point& depth, unsigned regions, int fields) {
  return exchanges_
      .try_emplace({depth[0], depth[1], depth[2], regions, fields}, grid.layout, depth, regions,
                   fields)
      .first->second;
}

bool is_stencilsptc(Mat A) { return std::string_view(type_name_or(A, "")) == MATSTENCILSPTC; }

bool has_our_type(Mat A) { return A != nullptr && (is_stencilsptc(A) || is_aijsptc(A)); }

PetscErrorCode accept_entries(Mat A) {
  StencilMatrix& matrix = stencil_of(A);
  const Layout& layout = matrix.grid.layout;
  const int pairs = layout.fields * layout.fields;
  Point reach{};
  std::fill_n(reach.items, layout.dimensions, matrix.reach);
  const Cuboid offsets = Cuboid{{}, {1, 1, 1}}.widened(reach);
  std::vector<unsigned char> used(offsets.count() * pairs);

  PetscFunctionBegin;
  matrix.changed();
  settle(layout, matrix.entries);
  for (const auto& [coupling, values] : matrix.entries) {
    used[offsets.index(coupling.offset) * pairs + coupling.to * layout.fields + coupling.from] =
        values.is_zero() ? 0 : 1;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, used.data(), static_cast<int>(used.size()),
                             MPI_UNSIGNED_CHAR, MPI_MAX, comm_of(A)));
  Entries kept;
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (used[i] == 0) continue;
    const int pair = static_cast<int>(i % pairs);
    const Coupling coupling{offsets.point(i / pairs), pair / layout.fields, pair % layout.fields};
    kept.insert(matrix.entries.extract(coupling));
    kept.try_emplace(coupling, layout.owned(), 0.0);
    if (matrix.pattern.insert(coupling).second) ++A->nonzerostate;
  }
  matrix.entries = std::move(kept);
  PetscCall(guarded([&] { share_factors(layout, matrix.entries, PETSC_MACHINE_EPSILON); }));
  matrix.block_edits = BlockEdits::none;
  // The program may still hold it.
  if (Mat block = matrix.diagonal_block.matrix) PetscCall(get_assembled_block(A, &block));
  PetscFunctionReturn(PETSC_SUCCESS);
}

Entries euler_step(const StencilMatrix& matrix, double step) {
  Entries entries = matrix.entries;
  scale(entries, step);
  add_identity(matrix.grid.layout, entries, 1);
  return entries;
}

PetscErrorCode extend(Mat A, const Point& depth, Entries* functions) {
  Exchange& exchange = stencil_of(A).exchange(depth, detail::grid::with_corners, 1);
  const detail::grid::Shell& shell = exchange.routes().ghosts;
  std::vector<bool> constant;

  PetscFunctionBegin;
  if (shell.count() == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(find_constants(comm_of(A), *functions, &constant));
  std::size_t i = 0;
  for (auto& [coupling, function] : *functions) {
    if (constant[i++]) {
      function = Piecewise(shell.outer, function.values()[0]);
    } else {
      PetscCall(extend_one(comm_of(A), exchange, &function));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
