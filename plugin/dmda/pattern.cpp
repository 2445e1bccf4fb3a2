// A matrix's type is settled only once it has read its options, inside PETSc's function. At that
// moment the DMDA is told to skip the preallocation. Older versions ignore that, so the function by
// which they recognise aij is hidden too. The DMDA then calls MatSetUp, which is ours.
#include "dmda/pattern.hpp"

#include <petsc/private/dmdaimpl.h>

#include <algorithm>
#include <numeric>

#include "aij/aijsptc.hpp"
#include "aij/family.hpp"
#include "dmda/subdomain.hpp"
#include "dmda/writer.hpp"
#include "petsc/solver_options.hpp"
#include "report/events.hpp"

namespace sptc::plugin {
namespace {

/// For each field of a row, those of its columns at one point.
using FieldLists = std::vector<std::vector<PetscInt>>;

/// A block fill has its offsets and then its columns. Without one, all fields are coupled.
FieldLists coupled_fields(const PetscInt* fill, PetscInt fields) {
  FieldLists lists(fields);
  for (PetscInt field = 0; field < fields; ++field) {
    if (fill != nullptr) {
      lists[field].assign(fill + fill[field], fill + fill[field + 1]);
    } else {
      lists[field].resize(fields);
      std::iota(lists[field].begin(), lists[field].end(), 0);
    }
  }
  return lists;
}

bool are_fields(const FieldLists& lists) {
  const auto is_field = [&](PetscInt field) {
    return static_cast<std::size_t>(field) < lists.size();
  };
  return std::all_of(lists.begin(), lists.end(), [&](const std::vector<PetscInt>& list) {
    return std::all_of(list.begin(), list.end(), is_field);
  });
}

/// In the order of their points in memory.
std::vector<Subdomain::Coordinates> stencil_offsets(const Subdomain& part) {
  Subdomain::Coordinates reach{};
  std::fill_n(reach.begin(), part.dimensions, part.width);
  std::vector<Subdomain::Coordinates> offsets;
  for (PetscInt z = -reach[2]; z <= reach[2]; ++z) {
    for (PetscInt y = -reach[1]; y <= reach[1]; ++y) {
      for (PetscInt x = -reach[0]; x <= reach[0]; ++x) {
        const Subdomain::Coordinates offset{x, y, z};
        if (!part.star || std::count(offset.begin(), offset.end(), 0) >= 2)
          offsets.push_back(offset);
      }
    }
  }
  return offsets;
}

/// Only periodic sides are crossed. False if the neighbour is beyond another.
bool move_on_grid(const Subdomain& part, const Subdomain::Coordinates& offset,
                  Subdomain::Coordinates& point) {
  for (int a = 0; a < 3; ++a) {
    point[a] += offset[a];
    if ((point[a] < 0 || point[a] >= part.axes[a].points) && !part.axes[a].is_periodic())
      return false;
  }
  return true;
}

bool petsc_may_refuse_fills(const Subdomain& part) {
  return !fills_any_periodic_size && part.dimensions == 3 &&
         std::any_of(part.axes.begin(), part.axes.end(), [&](const Subdomain::Axis& axis) {
           return axis.is_periodic() && axis.points % (2 * part.width + 1) != 0;
         });
}

std::optional<GridRows> pattern_rows(const Subdomain& part, const DM_DA& data) {
  const PetscInt fields = part.fields;
  const Subdomain::Axis& x = part.axes[0];
  const bool has_fills = data.ofill != nullptr;
  const FieldLists at_point = coupled_fields(has_fills ? data.dfill : nullptr, fields);
  const FieldLists between_points = coupled_fields(data.ofill, fields);
  if (!are_fields(at_point) || !are_fields(between_points)) return {};
  if (has_fills && petsc_may_refuse_fills(part)) return {};

  GridRows rows{};
  if (part.dimensions == 1) {
    // There PETSc has its own rules for fills, and on a whole plain line it just appends the rows.
    if (has_fills || (x.count == x.points && x.boundary == DM_BOUNDARY_NONE)) return {};
    const PetscInt longest = (2 * part.width + 1) * fields;
    rows.room = {longest, longest};
  }
  rows.lines = part.lines();
  rows.line_length = x.count * fields;
  rows.repeats = {(part.width + 1) * fields, (x.count - part.width) * fields, fields, fields};
  rows.first_column = part.first_number() * fields;
  rows.columns = part.points() * fields;
  rows.rule = [=, offsets = stencil_offsets(part)](PetscInt line, PetscInt place, auto& entries) {
    const Subdomain::Coordinates point = part.point(line, place / fields);
    for (const Subdomain::Coordinates& offset : offsets) {
      Subdomain::Coordinates neighbour = point;
      if (!move_on_grid(part, offset, neighbour)) continue;
      const PetscInt first = part.number(neighbour) * fields;
      for (const PetscInt field : (neighbour == point ? at_point : between_points)[place % fields])
        entries.push_back({first + field, 0});
    }
  };
  return rows;
}

/// One call of DMCreateMatrix.
struct PatternRequest {
  DM da;
  std::optional<GridWriter> writer;
  Function<Mat> stock_set_up = nullptr;
  void (*hidden_preallocation)() = nullptr;
};

PatternRequest* pattern_request = nullptr;

const char* preallocation_name(Mat A) {
  return family_of(A)->is_parallel ? "MatMPIAIJSetPreallocation_C" : "MatSeqAIJSetPreallocation_C";
}

PetscErrorCode write_pattern(Mat A) {
  const std::optional<GridWriter> writer = std::exchange(pattern_request->writer, std::nullopt);

  PetscFunctionBegin;
  A->ops->setup = pattern_request->stock_set_up;
  PetscCall(PetscObjectComposeFunction(object(A), preallocation_name(A),
                                       pattern_request->hidden_preallocation));
  PetscCheck(writer.has_value(), PETSC_COMM_SELF, PETSC_ERR_PLIB, "sptc has no pattern to write");
  PetscCall(during(Event::pattern, [&] { return writer->write(A); }));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode offer_pattern(Mat A) {
  PatternRequest& request = *pattern_request;
  std::optional<std::string> drops_zeros;
  PetscBool is_bound = PETSC_FALSE;
  std::optional<Subdomain> part;
  std::optional<GridRows> rows;

  PetscFunctionBegin;
  PetscCall(find_option(object(A), "-mat_ignore_zero_entries", &drops_zeros));
  if (request.da->prealloc_skip || is_guest(A) || A->preallocated || drops_zeros)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(read_subdomain(request.da, &part));
  // Every new matrix counts as bound to the CPU. Only one that the DM has bound passes that on.
  PetscCall(MatGetBindingPropagates(A, &is_bound));
  if (part && !is_bound)
    PetscCall(guarded([&] { rows = pattern_rows(*part, *static_cast<DM_DA*>(request.da->data)); }));
  PetscCall(GridWriter::prepare(object(A), std::move(rows), &request.writer));
  if (!request.writer) PetscFunctionReturn(PETSC_SUCCESS);
  request.da->prealloc_skip = PETSC_TRUE;
  PetscCall(
      PetscObjectQueryFunction(object(A), preallocation_name(A), &request.hidden_preallocation));
  PetscCall(PetscObjectComposeFunction(object(A), preallocation_name(A), nullptr));
  request.stock_set_up = std::exchange(A->ops->setup, write_pattern);
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode create_grid_matrix(Function<DM, Mat*> displaced, DM da, Mat* A) {
  if (da->prealloc_skip || da->prealloc_only || da->structure_only ||
      solvers_option() == SolversOption::never)
    return displaced(da, A);
  PatternRequest request{da, {}};

  PetscFunctionBegin;
  const PetscErrorCode status = with_value(pattern_request, &request, [&] {
    return with_value(after_reading_options, offer_pattern, [&] { return displaced(da, A); });
  });
  da->prealloc_skip = PETSC_FALSE;
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
