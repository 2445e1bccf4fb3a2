// A sequential matrix that lives on the GPU alone until something asks for it on the host.
//
// Underneath it is an aijsptc matrix without arrays. It bears another type's name, so that nothing
// in PETSc reads those unasked, and has a function table that first makes it what it was.
#pragma once

#include <sptc/multigrid/work_matrix.hpp>

#include "aij/sparse/result.hpp"
#include "petsc/spaces.hpp"

namespace sptc::plugin {

class Resident final : public KokkosMemoryHolder {
 public:
  Resident(detail::RankRows on_gpu, const _MatOps& aij_functions)
      : rows(std::move(on_gpu)), functions(aij_functions), entries(rows.local.pattern.entries) {}

  /// With the same pattern.
  void take_values(detail::RankRows changed);
  /// For products in fp64, built or refreshed if need be. It may throw.
  const std::shared_ptr<detail::multigrid::WorkMatrix>& format(bool transposed);

  /// The rows go to the host.
  void release_memory() override;

  detail::RankRows rows;
  /// In their place, once the GPU's memory has been given up.
  std::optional<HostRows> rows_on_host;
  const _MatOps functions;
  const std::int64_t entries;

 private:
  std::array<std::shared_ptr<detail::multigrid::WorkMatrix>, 2> formats_;
  std::array<bool, 2> is_current_{};
};

/// For a sequential aijsptc matrix that has its sizes, and is not preallocated.
PetscErrorCode make_resident(Mat A, detail::RankRows rows);

bool is_resident(Mat A);
/// Whether it is resident, and its rows have not had to leave.
bool has_rows_on_gpu(Mat A);
Resident& resident_of(Mat A);

/// Makes a resident matrix an ordinary aijsptc one, with the same states. Any other, or null, is
/// left alone.
PetscErrorCode bring_to_host(Mat A);

}  // namespace sptc::plugin
