// How a stencilsptc matrix is made, copied, described and destroyed.
#include <petsc/private/dmimpl.h>

#include <cmath>

#include "aij/sweeps/rows.hpp"
#include "petsc/gpus.hpp"
#include "petsc/options.hpp"
#include "petscsptc.h"
#include "stencil/operations.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

PetscErrorCode set_up_stencil(Mat A) {
  StencilMatrix& matrix = stencil_of(A);
  DM da = nullptr;
  VecType vectors = nullptr;

  PetscFunctionBegin;
  PetscCall(MatGetDM(A, &da));
  PetscCall(read_grid(comm_of(A), da, &matrix.grid));
  PetscCall(PetscLayoutSetUp(A->rmap));
  PetscCall(PetscLayoutSetUp(A->cmap));
  const std::int64_t size = matrix.grid.box.count() * matrix.grid.layout.fields;
  PetscCheck(A->rmap->n == size && A->cmap->n == size, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "A stencilsptc matrix must have the sizes of its DMDA's vectors");
  matrix.reach = matrix.grid.width;
  matrix.pattern = matrix.grid.couplings();
  PetscCall(DMGetVecType(da, &vectors));
  PetscCall(MatSetVecType(A, vectors));
  PetscCall(convert_interpolation(da));
  // Like the DMDA's other matrices, it starts as an assembled zero.
  A->preallocated = A->assembled = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode duplicate_stencil(Mat A, MatDuplicateOption option, Mat* copy) {
  const StencilMatrix& original = stencil_of(A);
  DM da = nullptr;

  PetscFunctionBegin;
  PetscCall(share_block_edits(A));
  PetscCall(MatGetDM(A, &da));
  PetscCall(create_on(da, copy));
  StencilMatrix& made = stencil_of(*copy);
  made.set_options(original.options());
  made.reach = original.reach;
  made.pattern = original.pattern;
  made.settings = original.settings;
  made.view_in_order = original.view_in_order;
  if (option == MAT_COPY_VALUES) made.entries = original.entries;
  (*copy)->nonzerostate = A->nonzerostate;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_stencil_options(Mat A) {
  MatOptions options = stencil_of(A).options();

  PetscFunctionBegin;
  PetscCall(read_mat_options(A, &options, detail::Operation::stencil));
  stencil_of(A).set_options(options);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode set_stencil_from_options(Mat A, OptionItems items) {
  PetscFunctionBegin;
  PetscCall(read_stencil_options(A));
  PetscCall(describe_mat_options(items, detail::Operation::stencil, stencil_of(A).options()));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// The entries are those of an assembled copy, and the memory is that of the values on the host.
PetscErrorCode get_info(Mat A, MatInfoType type, MatInfo* info) {
  const StencilMatrix& matrix = stencil_of(A);
  std::array<double, 2> counts{};

  PetscFunctionBegin;
  for (const Coupling& coupling : matrix.pattern)
    counts[0] += static_cast<double>(matrix.grid.layout.coupled(coupling.offset).count());
  counts[1] = static_cast<double>(stored_values(matrix.entries) * sizeof(double));
  if (type != MAT_LOCAL) {
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, counts.data(), 2, MPI_DOUBLE,
                               type == MAT_GLOBAL_SUM ? MPI_SUM : MPI_MAX, comm_of(A)));
  }
  *info = {};
  info->block_size = matrix.grid.layout.fields;
  info->nz_used = info->nz_allocated = counts[0];
  info->memory = counts[1];
  info->assemblies = static_cast<double>(A->num_ass);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode view_stencil(Mat A, PetscViewer viewer) {
  const StencilMatrix& matrix = stencil_of(A);
  bool report = false;
  Mat copy = nullptr;

  PetscFunctionBegin;
  PetscCall(wants_report(viewer, &report));
  if (!report) {
    PetscCall(MatConvert(A, MATAIJ, MAT_INITIAL_MATRIX, &copy));
    // As a DMDA's other matrices are: in the grid's order, and under one heading.
    if (matrix.view_in_order != nullptr) copy->ops->view = matrix.view_in_order;
    PetscCall(copy->ops->view(copy, viewer));
    PetscCall(MatDestroy(&copy));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (matrix.products.empty()) PetscCall(prepare_product(A));
  PetscCall(view_reports(matrix, viewer));
  if (matrix.whole.matrix != nullptr || matrix.diagonal_block.matrix != nullptr) {
    PetscCall(PetscViewerASCIIPrintf(
        viewer,
        "sptc, an aij copy is kept on the host, for an operation that needs the entries\n"));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// On several ranks a DMDA gives the matrix a view of its own, which shows no report.
PetscErrorCode begin_assembly(Mat A, MatAssemblyType /*type*/) {
  StencilMatrix& matrix = stencil_of(A);
  if (A->num_ass == 0 && A->ops->view != view_stencil)
    matrix.view_in_order = std::exchange(A->ops->view, view_stencil);
  return PETSC_SUCCESS;
}

PetscErrorCode destroy_stencil(Mat A) {
  PetscFunctionBegin;
  delete static_cast<StencilMatrix*>(A->data);
  A->data = nullptr;
  PetscCall(compose_delegated(A, false));
  PetscCall(set_row_source(A, nullptr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_stencil(Mat A) {
  PetscFunctionBegin;
  PetscCheck(scalars_are_served, comm_of(A), PETSC_ERR_SUP,
             "stencilsptc takes real scalars in single or double precision; use the type aijsptc");
  A->data = new StencilMatrix({});
  A->ops->setup = set_up_stencil;
  if (may_use_gpu()) A->ops->getvecs = create_cached_vectors;
  A->ops->duplicate = duplicate_stencil;
  A->ops->setfromoptions = set_stencil_from_options;
  A->ops->getinfo = get_info;
  A->ops->view = view_stencil;
  A->ops->assemblybegin = begin_assembly;
  A->ops->destroy = destroy_stencil;
  install_assembly(A->ops);
  install_products(A->ops);
  install_algebra(A->ops);
  install_conversions(A->ops);
  PetscCall(install_delegated(A));
  PetscCall(install_stencil_sweeps(A));
  PetscCall(PetscObjectChangeTypeName(object(A), MATSTENCILSPTC));
  PetscCall(read_stencil_options(A));
  // MatSetType on a matrix that the DMDA has already set up.
  if (PetscObject da = nullptr;
      PetscObjectQuery(object(A), "__PETSc_dm", &da) == PETSC_SUCCESS && da != nullptr)
    PetscCall(set_up_stencil(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_stencil(const Grid& grid, PetscInt count, const MatStencil offsets[],
                            const PetscScalar weights[], Stencil* stencil) {
  const int fields = grid.layout.fields;

  PetscFunctionBegin;
  *stencil = {grid.layout.dimensions, {}, fields};
  for (int a = 0; a < 3; ++a) stencil->sides[a] = {grid.sides[a], grid.sides[a]};
  for (PetscInt t = 0; t < count; ++t) {
    const std::array given{&offsets[t].i, &offsets[t].j, &offsets[t].k};
    std::array<int, 3> offset{};
    for (int a = 0; a < stencil->dimensions; ++a) {
      PetscCheck(*given[a] >= -Stencil::max_radius && *given[a] <= Stencil::max_radius,
                 PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
                 "Term %" PetscInt_FMT " has the offset %" PetscInt_FMT
                 ", but the radius is limited to %d",
                 t, *given[a], Stencil::max_radius);
      offset[a] = static_cast<int>(*given[a]);
    }
    for (int f = 0; f < fields * fields; ++f) {
      const double weight = PetscRealPart(weights[t * fields * fields + f]);
      PetscCheck(std::isfinite(weight), PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
                 "A weight of term %" PetscInt_FMT " is not finite", t);
      stencil->terms.push_back({offset, weight, f / fields, f % fields});
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode register_stencilsptc() {
  PetscFunctionBegin;
  PetscCall(MatRegister(MATSTENCILSPTC, create_stencil));
  PetscCall(register_factorizations());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_on(DM da, Mat* made, const char* prefix) {
  MPI_Comm comm = PetscObjectComm(object(da));
  Grid grid;
  DMDALocalInfo info;
  ISLocalToGlobalMapping numbering = nullptr;

  PetscFunctionBegin;
  PetscCall(read_grid(comm, da, &grid));
  PetscCall(DMDAGetLocalInfo(da, &info));
  const PetscInt size = info.dof * info.xm * info.ym * info.zm;
  PetscCall(MatCreate(comm, made));
  PetscCall(MatSetSizes(*made, size, size, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSize(*made, info.dof));
  PetscCall(MatSetOptionsPrefix(*made, prefix));
  PetscCall(MatSetDM(*made, da));
  PetscCall(MatSetType(*made, MATSTENCILSPTC));
  PetscCall(DMGetLocalToGlobalMapping(da, &numbering));
  PetscCall(MatSetLocalToGlobalMapping(*made, numbering, numbering));
  const std::array extents{info.gxm, info.gym, info.gzm};
  const std::array starts{info.gxs, info.gys, info.gzs};
  PetscCall(MatSetStencil(*made, info.dim, extents.data(), starts.data(), info.dof));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin

PetscErrorCode MatCreateStencilSptc(DM da, PetscInt terms, const MatStencil offsets[],
                                    const PetscScalar weights[], Mat* A) {
  namespace plugin = sptc::plugin;
  plugin::Grid grid;
  sptc::Stencil stencil;

  PetscFunctionBegin;
  PetscCheck(da != nullptr && A != nullptr && terms >= 0 &&
                 (terms == 0 || (offsets != nullptr && weights != nullptr)),
             PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "An argument is NULL, or the number of terms is negative");
  PetscValidHeaderSpecific(da, DM_CLASSID, 1);
  PetscCheck(da->setupcalled, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "Call DMSetUp() first");
  PetscCall(sptc::plugin::with_value(sptc::plugin::all_ranks_register, false, SptcRegister));
  PetscCall(plugin::read_grid(PetscObjectComm(plugin::object(da)), da, &grid));
  PetscCall(plugin::read_stencil(grid, terms, offsets, weights, &stencil));
  PetscCall(plugin::create_on(da, A));
  plugin::StencilMatrix& matrix = plugin::stencil_of(*A);
  matrix.entries = entries_of(grid.layout, stencil);
  matrix.pattern.clear();
  for (int f = 0; f < stencil.fields; ++f) matrix.pattern.insert({{}, f, f});
  for (const sptc::Stencil::Term& term : stencil.terms) {
    for (const int offset : term.offset) matrix.reach = std::max(matrix.reach, std::abs(offset));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}
