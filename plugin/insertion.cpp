#include "insertion.hpp"

#include <array>

#include "wrap.hpp"

namespace sptc::plugin {
namespace {

using Parts = std::array<Mat, 2>;
using Stamp = std::array<std::int64_t, 4>;

/// The blocks as the latest insertion left them. If they are still so, the host has their values,
/// and the GPU's copy is marked as out of date.
Stamp latest{-1};

Stamp stamp_of(const Parts& parts) {
  Stamp stamp{};
  for (std::size_t i = 0; i < parts.size() && parts[i] != nullptr; ++i) {
    stamp[2 * i] = object(parts[i])->id;
    stamp[2 * i + 1] = object(parts[i])->state;
  }
  return stamp;
}

template <bool Parallel>
PetscErrorCode find_parts(Mat A, Parts* parts) {
  *parts = {A, nullptr};
  return Parallel ? MatMPIAIJGetSeqAIJ(A, &(*parts)[0], &(*parts)[1], nullptr) : PETSC_SUCCESS;
}

/// aijkokkos leaves the GPU alone while a block's pattern seems to be newer than the copy there.
constexpr PetscObjectState disguise = PetscObjectState{1} << 48;

template <bool Parallel, class... Arguments>
PetscErrorCode set_values(PetscErrorCode (*displaced)(Mat, Arguments...), Mat A,
                          Arguments... arguments) {
  Parts parts{};

  PetscFunctionBegin;
  PetscCall(find_parts<Parallel>(A, &parts));
  const bool fetched = stamp_of(parts) == latest;
  for (Mat part : parts) {
    if (part == nullptr) continue;
    PetscScalar* values = nullptr;
    if (!fetched) PetscCall(MatSeqAIJGetArray(part, &values));
    if (!fetched) PetscCall(MatSeqAIJRestoreArray(part, &values));
    part->nonzerostate |= disguise;
  }
  const PetscErrorCode status = displaced(A, arguments...);
  // A new ghost column replaces the off-diagonal block, which inherits the state.
  PetscCall(find_parts<Parallel>(A, &parts));
  for (Mat part : parts) {
    if (part != nullptr) part->nonzerostate &= ~disguise;
  }
  latest = stamp_of(parts);
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <bool Parallel>
PetscErrorCode wrap_insertion(Mat A) {
  return wrap<set_values<Parallel, PetscInt, const PetscInt*, PetscInt, const PetscInt*,
                         const PetscScalar*, InsertMode>,
              8>(A->ops->setvalues);
}

/// MAT_SORTED_FULL, which a DMDA sets and clears, replaces the entry.
template <bool Parallel>
PetscErrorCode set_option(PetscErrorCode (*displaced)(Mat, MatOption, PetscBool), Mat A,
                          MatOption option, PetscBool flag) {
  PetscFunctionBegin;
  PetscCall(displaced(A, option, flag));
  PetscCall(wrap_insertion<Parallel>(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <bool Parallel>
PetscErrorCode wrap_both(Mat A) {
  PetscFunctionBegin;
  PetscCall(wrap_insertion<Parallel>(A));
  PetscCall((wrap<set_option<Parallel>, 8>(A->ops->setoption)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode insert_without_waiting(Mat A, bool parallel) {
  return parallel ? wrap_both<true>(A) : wrap_both<false>(A);
}

}  // namespace sptc::plugin
