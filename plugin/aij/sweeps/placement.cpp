#include "aij/sweeps/placement.hpp"

#include <petsc/private/vecimpl.h>

#include <sptc/product/placement.hpp>
#include <sptc/sparse/columns.hpp>

#include "petsc/solver_options.hpp"
#include "report/events.hpp"
#include "report/narrowing.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {

sweeps::Limits SweepPlacement::limits() const {
  sweeps::Limits limits;
  if (!is_forced) limits.levels = detail::most_levels_that_pay(entries);
  return limits;
}

void SweepPlacement::require_gain(const std::vector<const sweeps::Sweep*>& all) const {
  for (const sweeps::Sweep* sweep : all) {
    if (!is_forced && sweep->seconds() > detail::seconds_of_host_sweep(entries))
      throw sweeps::TooManyLevels();
  }
}

std::string SweepPlacement::describe(const std::vector<const sweeps::Sweep*>& all) const {
  const int bytes = all[0]->value_bytes();
  return std::string(name(all[0]->order())) + ", on " + (on_gpu ? "the GPU" : "the host") +
         (bytes == 1   ? ", with tabled values"
          : bytes == 4 ? ", with fp32 values"
                       : "");
}

PetscErrorCode place_sweeps(Mat block, SweepPlacement* placement) {
  MatInfo info;
  std::string& obstacle = placement->obstacle;

  PetscFunctionBegin;
  PetscCall(MatGetInfo(block, MAT_LOCAL, &info));
  *placement = {"", may_use_gpu(),
                solvers_option() == SolversOption::always || uses_gpu_at_any_size(),
                static_cast<std::int64_t>(info.nz_used)};
  if (!std::is_same_v<PetscScalar, double>) {
    obstacle = "sptc sweeps matrices of doubles only";
  } else if (solvers_option() == SolversOption::never) {
    obstacle = "-sptc_solvers is never";
  } else if (!placement->is_forced && !may_use_gpu()) {
    obstacle = "they gain only on a GPU";
  } else if (placement->entries == 0 ||
             (!placement->is_forced &&
              (placement->entries < detail::least_entries_for_upload || !belongs_on_gpu(block)))) {
    obstacle = "the matrix is too small for the GPU";
  } else {
    PetscCall(try_to_start(placement->on_gpu, &obstacle));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool sweeps_may_round() { return is_narrow(precision_in_force(Precision::native)); }

PetscErrorCode sweep_vectors(const SweepPlacement& placement, Vec b, Vec x, bool reads_x, bool* fit,
                             const SweepBody& body) {
  SweptColumns* several = std::exchange(swept_columns, nullptr);

  PetscFunctionBegin;
  *fit = true;
  if (placement.on_gpu) PetscCall(reserve_on_gpu({b, x}, fit));
  if (!*fit) PetscFunctionReturn(PETSC_SUCCESS);
  if (several != nullptr && !reads_x && several->on_gpu == placement.on_gpu && body.reserve) {
    try {
      body.reserve(several->count);
      several->are_done = true;
    } catch (const std::exception&) {
      several = nullptr;
    }
  }
  const int columns = several != nullptr && several->are_done ? several->count : 1;
  PetscCall(with_arrays(placement.on_gpu, b, reads_x ? x : nullptr, x, [&](const Arrays& arrays) {
    return during(Event::sweep, [&] {
      return logged(placement.on_gpu, [&] {
        auto* result = reinterpret_cast<double*>(arrays.y);
        if (columns == 1) body.run(reinterpret_cast<const double*>(arrays.x), result, 1);
        if (columns > 1) {
          body.run(several->b, several->x, columns);
          detail::copy_columns(placement.place().space, x->map->n, {several->x, 0, 1},
                               {result, 0, 1});
        }
        if (!is_real_gpu(placement.on_gpu)) detail::wait_for(space_of(false));
      });
    });
  }));
  PetscCall(log_flops(placement.on_gpu, 2.0 * columns * static_cast<double>(placement.entries)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
