// MatSetValues and assembly for stencilsptc. Until it is assembled, a coupling that was touched has
// a value for each point.
#include <algorithm>
#include <numeric>

#include "petsc/ranks.hpp"
#include "stencil/operations.hpp"

namespace sptc::plugin {
namespace {

using NewEntries = Settings::NewEntries;

bool is_within_reach(const StencilMatrix& matrix, const Coupling& coupling) {
  const Point& offset = coupling.offset;
  return std::max({std::abs(offset[0]), std::abs(offset[1]), std::abs(offset[2])}) <= matrix.reach;
}

double* pending_values(StencilMatrix& matrix, const Coupling& coupling) {
  std::vector<double>& values = matrix.pending.values[coupling];
  if (!values.empty()) return values.data();
  if (const auto old = matrix.entries.find(coupling); old != matrix.entries.end()) {
    values = old->second.on(detail::stencil::Blocks::of_single_points(matrix.grid.layout.owned()));
  } else {
    values.resize(matrix.grid.box.count());
  }
  return values.data();
}

void put(double& entry, double value, InsertMode mode) {
  entry = (mode == ADD_VALUES ? entry : 0.0) + value;
}

template <bool Local>
PetscErrorCode find_unknown(Mat A, PetscInt index, std::optional<Unknown>* found) {
  const Grid& grid = stencil_of(A).grid;
  const std::int64_t size = Local ? grid.ghosted.count() * grid.layout.fields : A->rmap->N;

  PetscFunctionBeginHot;
  found->reset();
  if (index < 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(index < size, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "The index %" PetscInt_FMT " is beyond the %s", index,
             Local ? "rank's ghosted box" : "matrix");
  Unknown unknown = Local ? grid.of_local_index(index) : grid.of_global_index(index);
  if (grid.box.contains(unknown.point) || grid.land(unknown.point)) *found = unknown;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode set_value(Mat A, const Unknown& row, const Unknown& column, std::size_t place,
                         double value, InsertMode mode) {
  StencilMatrix& matrix = stencil_of(A);
  const Grid& grid = matrix.grid;
  const Point offset = grid.layout.shortest(detail::grid::shifted(column.point, row.point, -1));
  const Coupling coupling{offset, row.field, column.field};

  PetscFunctionBeginHot;
  auto& [known, values] = matrix.pending.recent[place];
  const bool is_own = grid.box.contains(row.point);
  if (!is_own && matrix.settings.ignores_other_ranks) PetscFunctionReturn(PETSC_SUCCESS);
  if (!is_own || values == nullptr || !(known == coupling)) {
    const NewEntries rule = matrix.settings.new_entries;
    const bool is_new = matrix.pattern.count(coupling) == 0;
    if (is_new && rule == NewEntries::ignored) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCheck(
        !is_new || rule == NewEntries::taken ||
            (rule == NewEntries::unsaid && is_within_reach(matrix, coupling)),
        PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
        "The row at (%d, %d, %d) has a new entry at (%d, %d, %d), outside the DMDA's stencil "
        "of width %d; widen that, or set MAT_NEW_NONZERO_LOCATION_ERR to false",
        row.point[0], row.point[1], row.point[2], column.point[0], column.point[1], column.point[2],
        matrix.reach);
    if (!is_own || !is_within_reach(matrix, coupling)) {
      (is_own ? matrix.pending.far : matrix.pending.stash)
          .push_back({row.point, coupling, mode, value});
      PetscFunctionReturn(PETSC_SUCCESS);
    }
    double* found = nullptr;
    PetscCall(guarded([&] { found = pending_values(matrix, coupling); }));
    known = coupling;
    values = found;
  }
  put(values[grid.box.index(row.point)], value, mode);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Those of the recent coupling in this place, if it leads from the row to this column without
/// leaving the rank's box. This takes neither a search nor a division.
template <bool Local>
double* expected_values(Mat A, const Unknown& row, PetscInt column, std::size_t place) {
  const StencilMatrix& matrix = stencil_of(A);
  const Grid& grid = matrix.grid;
  const auto& [known, values] = matrix.pending.recent[place];
  const Point point = detail::grid::shifted(row.point, known.offset);
  if (values == nullptr || !grid.box.contains(point)) return nullptr;
  const std::int64_t expected =
      (Local ? grid.ghosted : grid.box).index(point) * grid.layout.fields + known.from +
      (Local ? 0 : A->cmap->rstart);
  return column == expected ? values : nullptr;
}

/// Gives the first of those in `recent` for a call with this row, which is negative for several.
std::size_t take_places(Pending& pending, PetscInt row, PetscInt columns, std::size_t fields) {
  constexpr std::size_t most_places = 1024;
  const bool continues = std::exchange(pending.latest_row, row) == row && row >= 0;
  const std::size_t first = continues && pending.next_place < most_places ? pending.next_place : 0;
  pending.next_place = first + columns;
  if (pending.recent.size() < pending.next_place * fields)
    pending.recent.resize(pending.next_place * fields);
  return first;
}

template <bool Local>
PetscErrorCode set_values(Mat A, PetscInt m, const PetscInt rows[], PetscInt n,
                          const PetscInt columns[], const PetscScalar values[], InsertMode mode) {
  StencilMatrix& matrix = stencil_of(A);
  const Cuboid& box = matrix.grid.box;
  const std::size_t fields = matrix.grid.layout.fields;
  std::optional<Unknown> row;
  std::optional<Unknown> column;

  PetscFunctionBeginHot;
  const std::size_t first_place = take_places(matrix.pending, m == 1 ? rows[0] : -1, n, fields);
  for (PetscInt i = 0; i < m; ++i) {
    PetscCall(find_unknown<Local>(A, rows[i], &row));
    if (!row) continue;
    const std::int64_t own = box.contains(row->point) ? box.index(row->point) : -1;
    for (PetscInt j = 0; j < n; ++j) {
      const std::size_t place = (first_place + j) * fields + row->field;
      const double value =
          values == nullptr
              ? 0
              : PetscRealPart(values[matrix.settings.row_oriented ? i * n + j : j * m + i]);
      if (double* known = own < 0 ? nullptr : expected_values<Local>(A, *row, columns[j], place)) {
        put(known[own], value, mode);
        continue;
      }
      PetscCall(find_unknown<Local>(A, columns[j], &column));
      if (column) PetscCall(set_value(A, *row, *column, place, value, mode));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode deliver_stash(Mat A) {
  StencilMatrix& matrix = stencil_of(A);
  const Grid& grid = matrix.grid;
  std::vector<Stashed> stash = std::exchange(matrix.pending.stash, {});
  bool any = !stash.empty();

  PetscFunctionBegin;
  PetscCall(on_any_rank(A, &any));
  if (!any) PetscFunctionReturn(PETSC_SUCCESS);
  const std::size_t ranks = grid.layout.partition.parts().count();
  std::stable_sort(stash.begin(), stash.end(), [&](const Stashed& a, const Stashed& b) {
    return grid.owner(a.point) < grid.owner(b.point);
  });
  std::vector<int> sent(ranks);
  std::vector<int> received(ranks);
  for (const Stashed& entry : stash) ++sent[grid.owner(entry.point)];
  PetscCallMPI(MPI_Alltoall(sent.data(), 1, MPI_INT, received.data(), 1, MPI_INT, comm_of(A)));
  const auto starts_of = [&](const std::vector<int>& counts) {
    std::vector<int> starts(ranks + 1);
    std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
    return starts;
  };
  const std::vector<int> send_starts = starts_of(sent);
  const std::vector<int> receive_starts = starts_of(received);
  std::vector<Stashed> arrived(receive_starts.back());
  MPI_Datatype type = MPI_DATATYPE_NULL;
  PetscCallMPI(MPI_Type_contiguous(sizeof(Stashed), MPI_BYTE, &type));
  PetscCallMPI(MPI_Type_commit(&type));
  PetscCallMPI(MPI_Alltoallv(stash.data(), sent.data(), send_starts.data(), type, arrived.data(),
                             received.data(), receive_starts.data(), type, comm_of(A)));
  PetscCallMPI(MPI_Type_free(&type));
  PetscCall(guarded([&] {
    for (const Stashed& entry : arrived) {
      if (is_within_reach(matrix, entry.coupling)) {
        put(pending_values(matrix, entry.coupling)[grid.box.index(entry.point)], entry.value,
            entry.mode);
      } else {
        matrix.pending.far.push_back(entry);
      }
    }
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode end_assembly(Mat A, MatAssemblyType type) {
  StencilMatrix& matrix = stencil_of(A);

  PetscFunctionBegin;
  PetscCall(deliver_stash(A));
  if (type == MAT_FLUSH_ASSEMBLY) PetscFunctionReturn(PETSC_SUCCESS);
  std::vector<Stashed> far = std::move(matrix.pending.far);
  bool any_far = !far.empty();
  PetscCall(guarded([&] {
    const detail::stencil::Blocks points =
        detail::stencil::Blocks::of_single_points(matrix.grid.layout.owned());
    for (auto& [coupling, values] : std::exchange(matrix.pending, {}).values)
      matrix.entries.insert_or_assign(coupling, Piecewise(points, std::move(values)));
  }));
  PetscCall(accept_entries(A));
  PetscCall(on_any_rank(A, &any_far));
  matrix.pending.far = std::move(far);
  if (any_far) PetscCall(become_aij(A, "entries beyond the width of its DMDA's stencil"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode zero_entries(Mat A) {
  StencilMatrix& matrix = stencil_of(A);
  Mat block = matrix.diagonal_block.matrix;

  PetscFunctionBegin;
  matrix.pending = {};
  matrix.entries.clear();
  matrix.block_edits = BlockEdits::none;
  matrix.changed();
  if (block == nullptr) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatZeroEntries(block));
  matrix.diagonal_block.state = object(block)->state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// The other options concern storage that this type does not have.
PetscErrorCode set_option(Mat A, MatOption option, PetscBool value) {
  Settings& settings = stencil_of(A).settings;
  const bool is_on = value == PETSC_TRUE;
  if (option == MAT_ROW_ORIENTED) settings.row_oriented = is_on;
  if (option == MAT_IGNORE_OFF_PROC_ENTRIES) settings.ignores_other_ranks = is_on;
  if (option == MAT_NEW_NONZERO_LOCATIONS)
    settings.new_entries = is_on ? NewEntries::taken : NewEntries::ignored;
  if (option == MAT_NEW_NONZERO_LOCATION_ERR || option == MAT_NEW_NONZERO_ALLOCATION_ERR)
    settings.new_entries = is_on ? NewEntries::refused : NewEntries::taken;
  auto& calls = settings.calls;
  calls.erase(std::remove_if(calls.begin(), calls.end(),
                             [&](const auto& call) { return call.first == option; }),
              calls.end());
  calls.emplace_back(option, value);
  stencil_of(A).pending.recent.clear();
  return PETSC_SUCCESS;
}

}  // namespace

void install_assembly(MatOps ops) {
  ops->setvalues = set_values<false>;
  ops->setvalueslocal = set_values<true>;
  ops->assemblyend = end_assembly;
  ops->zeroentries = zero_entries;
  ops->setoption = set_option;
}

}  // namespace sptc::plugin
