// Runs the fused cycle on a block of columns.
#include <cmath>

#include "pc/exceptions.hpp"
#include "pc/fused_cycle.hpp"
#include "petsc/ranks.hpp"
#include "report/events.hpp"

namespace sptc::plugin {

std::vector<LevelProduct*> FusedCycle::products() {
  std::vector<LevelProduct*> all;
  for (std::size_t depth = 0; depth < levels_.size(); ++depth) {
    Level& level = levels_[depth];
    all.push_back(&level.A);
    if (level.up_matrix) all.push_back(&*level.up_matrix);
    if (depth + 1 < hierarchy_.levels.size())
      all.insert(all.end(), {&level.restriction, &level.interpolation});
  }
  if (inverse_) all.push_back(&*inverse_);
  return all;
}

bool FusedCycle::takes_blocks() {
  const std::vector<LevelProduct*> all = products();
  const auto smooths_blocks = [](const Level& level) {
    return level.down.smoother().takes_blocks() && level.upward().smoother().takes_blocks();
  };
  return is_fused() &&
         std::all_of(all.begin(), all.end(), [](const auto* each) { return each->is_own(); }) &&
         std::all_of(levels_.begin(), levels_.end(), smooths_blocks);
}

void FusedCycle::release_blocks() {
  blocks_ = {};
  for (LevelProduct* product : products()) product->release_blocks();
  for (Level& level : levels_) {
    level.down.release_columns();
    level.up.release_columns();
  }
}

/// Collective. If they do not fit, the cycle is as it was before any block, or else left to PETSc.
PetscErrorCode FusedCycle::reserve_blocks(int width, bool* fit) {
  const detail::Space space = space_of(arrays_.on_gpu);
  CycleArrays wide = arrays_;
  Method method = Method::automatic;
  std::int64_t longest = 0;
  std::string failure;

  PetscFunctionBegin;
  wide.width = width;
  for (const PetscLevel& level : hierarchy_.levels)
    longest = std::max<std::int64_t>(longest, level.A->rmap->n);
  try {
    cycle_.reserve(wide.kernels());
    blocks_.b.reserve(space, cycle_.levels[0].rows * width, sizeof(double));
    blocks_.sums.reserve(space, longest * width, arrays_.arithmetic.bytes());
    if (cycle_.coarse_solver && !inverse_)
      blocks_.coarse.reserve(space, 2 * cycle_.coarse_solver->rows * width, sizeof(double));
    for (Level& level : levels_) {
      level.down.reserve_columns(wide);
      if (!level.symmetric) level.up.reserve_columns(wide);
    }
  } catch (const std::exception& error) {
    failure = error.what();
  }
  PetscCall(spmm_method_of(source(0).A, &method));
  for (LevelProduct* product : products())
    PetscCall(product->prepare_blocks(width, method, &failure));
  blocks_.width = width;
  *fit = failure.empty();
  PetscCall(on_all_ranks(hierarchy_.owner, fit));
  if (*fit) PetscFunctionReturn(PETSC_SUCCESS);
  release_blocks();
  cycle_.release();
  failure.clear();
  reserve_vectors(&failure);
  PetscCall(give_up_after(failure));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void FusedCycle::solve_block_by_petsc(Schedule part, const void* b,
                                      const multigrid::ScaledVector& guess, double factor,
                                      void* x) const {
  const detail::Space space = space_of(arrays_.on_gpu);
  const std::int64_t rows = cycle_.coarse_solver->rows;
  const auto* memory = static_cast<const double*>(blocks_.coarse.data());
  const ColumnList right(memory, rows, blocks_.count);
  const ColumnList results(memory + rows * blocks_.count, rows, blocks_.count);
  separate(space, rows, b, arrays_.arithmetic.bytes(), right);
  if (guess.factor != 0) separate(space, rows, guess.data, arrays_.arithmetic.bytes(), results);
  for (int c = 0; c < blocks_.count; ++c)
    throw_if_failed(solve_by_petsc({arrays_.on_gpu}, part, right.at[c],
                                   {results.at[c], guess.factor}, factor, results.at[c]));
  interleave(space, rows, results, x, arrays_.arithmetic.bytes());
}

/// In narrow arithmetic, a power of two brings each column near 1.
PetscErrorCode FusedCycle::apply_to_block(const ColumnList& b, const ColumnList& x) {
  const detail::Space space = space_of(arrays_.on_gpu);
  const std::int64_t rows = cycle_.levels[0].rows;
  detail::ColumnNumbers units{};
  detail::ColumnNumbers inverses{};
  CycleArrays wide = arrays_;

  PetscFunctionBegin;
  if (arrays_.arithmetic.is_narrow()) {
    PetscCall(logged(arrays_.on_gpu,
                     [&] { units = largest_magnitudes(space, rows, b, blocks_.b.data()); }));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &units[0], b.count, MPI_DOUBLE, MPI_MAX,
                               PetscObjectComm(object(hierarchy_.owner))));
  }
  for (int c = 0; c < b.count; ++c) {
    units[c] = std::isnormal(units[c]) ? std::ldexp(1.0, std::ilogb(units[c])) : 1;
    inverses[c] = 1 / units[c];
  }
  follow_schedule();
  blocks_.count = b.count;
  wide.width = b.width();
  wide.sums = blocks_.sums.data();
  const auto run = [&] {
    const int bytes = arrays_.arithmetic.bytes();
    interleave(space, rows, b, blocks_.b.data(), bytes, &inverses);
    const multigrid::ScaledVector result = cycle_.apply_to_block(
        arrays_.kernels(), blocks_.b.data(), static_cast<int>(hierarchy_.cycles));
    for (int c = 0; c < b.count; ++c) units[c] *= result.factor;
    separate(space, rows, result.data, bytes, x, &units);
  };
  PetscCall(with_value(arrays_, wide, [&] {
    return during(Event::cycle, [&] { return guarded_with_callbacks(run); });
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FusedCycle::apply_to_columns(bool on_gpu, const ColumnList& b, const ColumnList& x,
                                            bool* is_done) {
  int wanted = 4;

  PetscFunctionBegin;
  *is_done = false;
  if (is_fused() && on_gpu == arrays_.on_gpu)
    PetscCall(block_pays(source(0).A, b.count, false, is_done));
  if (!*is_done) PetscFunctionReturn(PETSC_SUCCESS);
  *is_done = takes_blocks();
  PetscCall(on_all_ranks(hierarchy_.owner, is_done));
  while (wanted < b.count) wanted *= 2;
  while (*is_done && blocks_.width < std::min(wanted, widest_block_)) {
    bool fit = false;
    wanted = std::min(wanted, widest_block_);
    PetscCall(during(Event::cycle_set_up, [&] { return reserve_blocks(wanted, &fit); }));
    if (!fit) widest_block_ = wanted > 4 && is_fused() ? wanted / 2 : 0;
  }
  *is_done = *is_done && blocks_.width > 0;
  for (int first = 0; *is_done && first < b.count; first += blocks_.width)
    PetscCall(apply_to_block(b.part(first, blocks_.width), x.part(first, blocks_.width)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
