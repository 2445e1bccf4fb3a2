#include "aij/resident.hpp"

#include <petsc/private/vecimpl.h>

#include <sptc/multigrid/estimates.hpp>

#include "aij/resident_requests.hpp"
#include "report/events.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* resident_name = "sptc_resident";

/// It gets back its name and its functions, but stays the result of whatever product it is.
PetscErrorCode end_residence(Mat A) {
  const _MatOps now = std::exchange(*A->ops, resident_of(A).functions);
  A->ops->productsymbolic = now.productsymbolic;
  A->ops->productnumeric = now.productnumeric;

  PetscFunctionBegin;
  PetscCall(PetscObjectChangeTypeName(object(A), MATSEQAIJ));
  PetscCall(keep<Resident>(object(A), resident_name, nullptr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode destroy_resident(Mat A) {
  PetscFunctionBegin;
  PetscCall(end_residence(A));
  PetscCall(A->ops->destroy(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <bool Transposed>
PetscErrorCode resident_mult_add(Mat A, Vec x, Vec addend, Vec y) {
  std::shared_ptr<detail::multigrid::WorkMatrix> format;
  bool fits = has_rows_on_gpu(A);

  PetscFunctionBegin;
  try {
    if (fits) format = resident_of(A).format(Transposed);
  } catch (const std::exception&) {
    fits = false;
  }
  if (fits) PetscCall(reserve_on_gpu({x, addend, y}, &fits));
  if (!fits) {
    PetscCall(bring_to_host(A));
    const _MatOps& ops = *A->ops;
    PetscFunctionReturn(addend == nullptr
                            ? (Transposed ? ops.multtranspose : ops.mult)(A, x, y)
                            : (Transposed ? ops.multtransposeadd : ops.multadd)(A, x, addend, y));
  }
  PetscCall(with_arrays(true, x, addend, y, [&](const Arrays& arrays) {
    const detail::Operands operands{1, arrays.x, addend != nullptr ? 1.0 : 0.0, arrays.addend,
                                    arrays.y};
    return during(Event::mult,
                  [&] { return logged(true, [&] { format->apply(space_of(true), operands); }); });
  }));
  PetscCall(log_flops(true, 2.0 * static_cast<double>(resident_of(A).entries)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <bool Transposed>
PetscErrorCode resident_mult(Mat A, Vec x, Vec y) {
  return resident_mult_add<Transposed>(A, x, nullptr, y);
}

PetscErrorCode resident_diagonal(Mat A, Vec diagonal) {
  bool fits = has_rows_on_gpu(A) && diagonal->map->n == A->rmap->n;

  PetscFunctionBegin;
  if (fits) PetscCall(reserve_on_gpu({diagonal}, &fits));
  if (!fits) {
    PetscCall(bring_to_host(A));
    PetscFunctionReturn(A->ops->getdiagonal(A, diagonal));
  }
  PetscCall(with_array(true, diagonal, Access::write, [&](PetscScalar* array) {
    return logged(true, [&] {
      detail::multigrid::copy_diagonal(space_of(true), resident_of(A).rows.local,
                                       reinterpret_cast<double*>(array));
    });
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode resident_info(Mat A, MatInfoType /*scope*/, MatInfo* info) {
  *info = {};
  info->block_size = 1;
  info->nz_allocated = info->nz_used = static_cast<PetscLogDouble>(resident_of(A).entries);
  return PETSC_SUCCESS;
}

}  // namespace

void Resident::take_values(detail::RankRows changed) {
  rows = std::move(changed);
  rows_on_host.reset();
  is_current_ = {};
}

const std::shared_ptr<detail::multigrid::WorkMatrix>& Resident::format(bool transposed) {
  auto& format = formats_.at(transposed ? 1 : 0);
  if (!format) format = std::make_shared<detail::multigrid::WorkMatrix>();
  if (!is_current_.at(transposed ? 1 : 0)) {
    format->prepare(space_of(true), rows.local, transposed, detail::multigrid::Kernel::automatic,
                    {sizeof(double)}, true);
    is_current_.at(transposed ? 1 : 0) = true;
  }
  return format;
}

void Resident::release_memory() {
  if (!rows_on_host) rows_on_host.emplace(space_of(true), rows);
  rows = {};
  formats_ = {};
}

PetscErrorCode make_resident(Mat A, detail::RankRows rows) {
  _MatOps& ops = *A->ops;

  PetscFunctionBegin;
  PetscCall(PetscLayoutSetUp(A->rmap));
  PetscCall(PetscLayoutSetUp(A->cmap));
  PetscCall(keep(object(A), resident_name, new Resident(std::move(rows), ops)));
  const auto create_vectors = ops.getvecs;
  PetscCall(await_requests_for_host(A));
  ops.getvecs = create_vectors;
  ops.mult = resident_mult<false>;
  ops.multtranspose = resident_mult<true>;
  ops.multadd = resident_mult_add<false>;
  ops.multtransposeadd = resident_mult_add<true>;
  ops.getdiagonal = resident_diagonal;
  ops.getinfo = resident_info;
  ops.destroy = destroy_resident;
  A->preallocated = A->assembled = PETSC_TRUE;
  PetscCall(PetscObjectChangeTypeName(object(A), resident_type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool is_resident(Mat A) { return A != nullptr && A->ops->destroy == destroy_resident; }

bool has_rows_on_gpu(Mat A) { return is_resident(A) && !resident_of(A).rows_on_host; }

Resident& resident_of(Mat A) {
  Resident* resident = nullptr;
  static_cast<void>(find_kept(object(A), resident_name, &resident));
  return *resident;
}

PetscErrorCode bring_to_host(Mat A) {
  PetscFunctionBegin;
  if (!is_resident(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(guarded([&] { resident_of(A).release_memory(); }));
  const HostRows rows = std::move(*resident_of(A).rows_on_host);
  PetscCall(PetscLogGpuToCpu(rows.bytes()));
  // The request may come from within any of PETSc's calls, which must not see a change.
  auto flags = std::tie(object(A)->state, A->nonzerostate, A->assembled, A->was_assembled);
  const auto before = std::tuple(object(A)->state, A->nonzerostate, A->assembled, A->was_assembled);
  PetscCall(end_residence(A));
  A->was_assembled = A->assembled = PETSC_FALSE;
  PetscCall(fill_matrix(A, rows));
  flags = before;
  A->ass_nonzerostate = A->nonzerostate;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
