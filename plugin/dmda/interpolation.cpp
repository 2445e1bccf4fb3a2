// The interpolation is a product of one along each axis. Only ratios that are small powers of two
// are taken: their weights are exact, so they are PETSc's in whatever order they are multiplied.
#include "dmda/interpolation.hpp"

#include <petsc/private/dmimpl.h>

#include <algorithm>
#include <string_view>

#include "aij/type_options.hpp"
#include "dmda/subdomain.hpp"
#include "dmda/writer.hpp"
#include "petsc/solver_options.hpp"
#include "petscsptc.h"
#include "report/events.hpp"

namespace sptc::plugin {
namespace {

constexpr PetscInt largest_ratio = 64;

struct AxisInterpolation {
  PetscInt ratio = 1;
  /// Otherwise a fine cell takes the value of the coarse one that it lies in.
  bool is_linear = false;

  /// The first and the last coarse point that a fine one depends on.
  PetscInt below(PetscInt fine) const { return fine / ratio; }
  PetscInt above(PetscInt fine) const { return (fine + (is_linear ? ratio - 1 : 0)) / ratio; }

  PetscReal weight(PetscInt fine, PetscInt coarse) const {
    if (!is_linear) return 1;
    return static_cast<PetscReal>(ratio - std::abs(fine - coarse * ratio)) / ratio;
  }
  /// Over all fine points.
  PetscReal sum_of_weights(const Subdomain::Axis& axis, PetscInt coarse) const {
    const bool is_at_end = !axis.is_periodic() && (coarse == 0 || coarse == axis.points - 1);
    return is_linear && is_at_end ? static_cast<PetscReal>(ratio + 1) / 2 : ratio;
  }
};

struct GridPair {
  Subdomain coarse, fine;
  std::array<AxisInterpolation, 3> axes;
  bool by_cells;  ///< DMDA_Q0
};

/// False if the ratio is not one that sptc takes, or the rank lacks a coarse point that it needs.
bool relate_axis(GridPair& pair, int a) {
  const Subdomain::Axis& coarse = pair.coarse.axes[a];
  const Subdomain::Axis& fine = pair.fine.axes[a];
  AxisInterpolation& axis = pair.axes[a];
  if (coarse.boundary != fine.boundary || coarse.points < 2) return false;
  // In 1-D, PETSc's Q0 is linear too.
  axis.is_linear = !pair.by_cells || pair.fine.dimensions == 1;
  const PetscInt ends = axis.is_linear && !fine.is_periodic() ? 1 : 0;
  const PetscInt ratio = axis.ratio = (fine.points - ends) / (coarse.points - ends);
  const PetscInt least = !axis.is_linear && pair.fine.dimensions == 2 ? 2 : 1;
  if (ratio < least || ratio > (axis.is_linear ? largest_ratio : 2)) return false;
  if ((ratio & (ratio - 1)) != 0 || ratio * (coarse.points - ends) != fine.points - ends)
    return false;
  return axis.below(fine.first) >= coarse.ghosted_first &&
         axis.above(fine.end() - 1) < coarse.ghosted_first + coarse.ghosted_count;
}

PetscErrorCode relate_grids(DM coarse, DM fine, std::optional<GridPair>* pair) {
  std::optional<Subdomain> from;
  std::optional<Subdomain> to;
  DMDAInterpolationType type = DMDA_Q1;

  PetscFunctionBegin;
  PetscCall(read_subdomain(coarse, &from));
  PetscCall(read_subdomain(fine, &to));
  if (!from || !to || from->dimensions != to->dimensions || from->fields != to->fields ||
      from->width != to->width || from->star != to->star)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DMDAGetInterpolationType(coarse, &type));
  GridPair related{*from, *to, {}, type == DMDA_Q0};
  for (int a = 0; a < to->dimensions; ++a) {
    if (!relate_axis(related, a)) PetscFunctionReturn(PETSC_SUCCESS);
  }
  *pair = related;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void append_weights(const GridPair& pair, const Subdomain::Coordinates& at,
                    std::vector<GridRows::Entry>& entries) {
  const auto& [x, y, z] = pair.axes;
  for (PetscInt k = z.below(at[2]); k <= z.above(at[2]); ++k) {
    for (PetscInt j = y.below(at[1]); j <= y.above(at[1]); ++j) {
      const PetscReal across = z.weight(at[2], k) * y.weight(at[1], j);
      for (PetscInt i = x.below(at[0]); i <= x.above(at[0]); ++i)
        entries.push_back({pair.coarse.number({i, j, k}), across * x.weight(at[0], i)});
    }
  }
}

/// For one field.
GridRows interpolation_rows(const GridPair& pair) {
  const Subdomain::Axis& coarse = pair.coarse.axes[0];
  const Subdomain::Axis& fine = pair.fine.axes[0];
  const AxisInterpolation& x = pair.axes[0];
  // The places in a line that depend only on coarse points in the rank's own range of x.
  PetscInt first = 0;
  PetscInt end = fine.count;
  while (first < end && x.below(fine.first + first) < coarse.first) ++first;
  while (first < end && x.above(fine.first + end - 1) >= coarse.end()) --end;

  GridRows rows{};
  rows.lines = pair.fine.lines();
  rows.line_length = fine.count;
  rows.repeats = {first + x.ratio, end, x.ratio, 1};
  rows.first_column = pair.coarse.first_number();
  rows.columns = pair.coarse.points();
  rows.rule = [pair](PetscInt line, PetscInt place, auto& entries) {
    append_weights(pair, pair.fine.point(line, place), entries);
  };
  if (pair.fine.dimensions == 1) rows.room = {2, pair.by_cells ? 0 : 1};
  return rows;
}

/// That of the interpolation, or null unless the grid's matrices are of sptc's types.
MatType interpolation_type(DM coarse) {
  const std::string_view type = coarse->mattype;
  if (type == MATSTENCILSPTC) return MATAIJ;
  const bool is_aij = type == MATAIJ || type == MATSEQAIJ || type == MATMPIAIJ;
  return type == MATAIJSPTC || (is_aij && asks_for_all(false)) ? coarse->mattype : nullptr;
}

PetscErrorCode write_interpolation(DM coarse, const GridPair& pair, const GridWriter& writer,
                                   Mat* interpolation) {
  const auto all_points = [](const Subdomain& part) {
    return part.axes[0].points * part.axes[1].points * part.axes[2].points;
  };
  Mat scalar = nullptr;

  PetscFunctionBegin;
  PetscCall(MatCreate(PetscObjectComm(object(coarse)), &scalar));
  if (PetscDefined(HAVE_CUDA) && pair.fine.fields > 1) PetscCall(MatBindToCPU(scalar, PETSC_TRUE));
  PetscCall(MatSetSizes(scalar, pair.fine.points(), pair.coarse.points(), all_points(pair.fine),
                        all_points(pair.coarse)));
  PetscCall(MatSetType(scalar, interpolation_type(coarse)));
  PetscCall(writer.write(scalar, pair.by_cells));
  PetscCall(MatCreateMAIJ(scalar, pair.fine.fields, interpolation));
  PetscCall(MatDestroy(&scalar));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// The reciprocals of the sums of the columns.
PetscErrorCode write_scaling(DM coarse, const GridPair& pair, Vec* scaling) {
  const Subdomain& part = pair.coarse;
  const auto sum = [&](int a, PetscInt at) {
    return pair.axes[a].sum_of_weights(part.axes[a], at);
  };
  PetscScalar* values = nullptr;

  PetscFunctionBegin;
  PetscCall(DMCreateGlobalVector(coarse, scaling));
  PetscCall(VecGetArrayWrite(*scaling, &values));
  PetscScalar* next = values;
  for (PetscInt line = 0; line < part.lines(); ++line) {
    const Subdomain::Coordinates start = part.point(line, 0);
    const PetscReal across = sum(1, start[1]) * sum(2, start[2]);
    for (PetscInt i = start[0]; i < part.axes[0].end(); ++i)
      next = std::fill_n(next, part.fields, 1 / (across * sum(0, i)));
  }
  PetscCall(VecRestoreArrayWrite(*scaling, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode create_grid_interpolation(Function<DM, DM, Mat*, Vec*> displaced, DM coarse, DM fine,
                                         Mat* interpolation, Vec* scaling) {
  if (interpolation_type(coarse) == nullptr || solvers_option() == SolversOption::never ||
      PetscObjectComm(object(coarse)) != PetscObjectComm(object(fine)))
    return displaced(coarse, fine, interpolation, scaling);
  std::optional<GridPair> pair;
  std::optional<GridRows> rows;
  std::optional<GridWriter> writer;

  PetscFunctionBegin;
  PetscCall(relate_grids(coarse, fine, &pair));
  if (pair) rows = interpolation_rows(*pair);
  PetscCall(GridWriter::prepare(object(coarse), std::move(rows), &writer));
  if (!pair || !writer) PetscFunctionReturn(displaced(coarse, fine, interpolation, scaling));
  PetscCall(during(Event::interpolation,
                   [&] { return write_interpolation(coarse, *pair, *writer, interpolation); }));
  if (scaling != nullptr) PetscCall(write_scaling(coarse, *pair, scaling));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
