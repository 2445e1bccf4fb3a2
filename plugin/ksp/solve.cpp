#include "ksp/solve.hpp"

#include <petsc/private/vecimpl.h>

#include "ksp/progress.hpp"
#include "ksp/spectrum.hpp"
#include "pc/exceptions.hpp"
#include "team/vectors.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* no_room = "the GPU has no room for its vectors";

double* as_doubles(PetscScalar* array) { return reinterpret_cast<double*>(array); }

}  // namespace

OwnSolver::~OwnSolver() { static_cast<void>(KSPDestroy(&spectrum)); }

/// The program's own serve if they can stay on the GPU.
PetscErrorCode OwnSolver::prepare_vectors(KSP ksp, std::string* obstacle) {
  Mat A = venue_->A;
  const std::pair now(object(A)->id, venue_->on_gpu);
  bool fit = true;

  PetscFunctionBegin;
  if (std::exchange(made_for_, now) != now) {
    work_ = {};
    for (HeldVec* v : {&own_b_, &own_x_, &partial_, &shown_}) v->out();
    PetscCall(MatCreateVecs(A, lending_.from.out(), lending_.to.out()));
  }
  for (const auto& [given, own, used] :
       {std::tuple(ksp->vec_rhs, &own_b_, &b_), {ksp->vec_sol, &own_x_, &x_}}) {
    bool serves = false;
    if (venue_->on_gpu && !venue_->team.has_members()) PetscCall(may_stay_on_gpu(given, &serves));
    if (!serves && Vec(*own) == nullptr) PetscCall(MatCreateVecs(A, own->out(), nullptr));
    *used = serves ? given : Vec(*own);
  }
  for (Vec v : {Vec(lending_.from), b_, x_}) {
    bool stays = true;
    if (venue_->on_gpu) PetscCall(may_stay_on_gpu(v, &stays));
    if (is_device_vector(v)) *obstacle = "its vectors are of one of PETSc's own types for the GPU";
    if (!stays) *obstacle = "its vectors cannot stay on the GPU";
  }
  if (obstacle->empty() && venue_->on_gpu) PetscCall(reserve_on_gpu({b_, x_}, &fit));
  if (!fit) *obstacle = no_room;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode OwnSolver::iterate(KSP ksp, krylov::Observer& observer, krylov::Outcome* outcome,
                                  std::vector<double>* projection, std::string* obstacle) {
  const bool on_gpu = venue_->on_gpu;
  Equations equations(venue_->A, venue_->pc, settings_.is_left, on_gpu, lending_);
  const auto run = [&](const double* b, double* x) {
    const auto iteration =
        krylov::Iteration::of({{space_of(on_gpu)}, equations, observer, work_, settings_, b, x});
    iteration_ = iteration.get();
    try {
      *outcome = iteration->run();
    } catch (const krylov::NoRoom&) {
      *obstacle = no_room;
      return;
    }
    if (!is_real_gpu(on_gpu)) detail::wait_for(space_of(false));
    if (ksp->calc_sings == PETSC_FALSE) return;
    *projection = iteration->projection();
    // Such an estimate is seldom made again.
    const detail::PoolScope scope(space_of(on_gpu));
    work_ = {};
  };
  return equations.open(is_watched(ksp), [&] {
    return with_array(on_gpu, b_, Access::read, [&](PetscScalar* b) {
      return with_array(on_gpu, x_, settings_.from_zero ? Access::write : Access::update,
                        [&](PetscScalar* x) {
                          return guarded_with_callbacks([&] { run(as_doubles(b), as_doubles(x)); });
                        });
    });
  });
}

/// The iteration writes to x unseen by PETSc, and the program may fetch that from the GPU.
PetscErrorCode OwnSolver::call_program(KSP ksp, const std::function<PetscErrorCode()>& call,
                                       bool needs_solution) const {
  const bool is_shared = x_ == ksp->vec_sol;
  VecCache* cache = nullptr;
  PetscScalar* array = nullptr;

  PetscFunctionBegin;
  if (is_shared) PetscCall(PetscObjectStateIncrease(object(x_)));
  if (needs_solution) PetscCall(scatter_vector(venue_->team, x_, ksp->vec_sol));
  PetscCall(call());
  if (is_shared) PetscCall(find_cache(x_, &cache));
  if (cache != nullptr) PetscCall(cache->to_gpu(Access::write, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode OwnSolver::solve(KSP ksp, const Venue& venue, const krylov::Settings& settings,
                                std::string* obstacle) {
  const Team& team = venue.team;
  const auto history = ksp->res_hist_len;
  Progress progress(ksp, team, settings, [&](const auto& call, bool needs_solution) {
    return call_program(ksp, call, needs_solution);
  });
  krylov::Outcome outcome;
  std::vector<double> projection;
  const auto run = [&] {
    PetscFunctionBegin;
    PetscCall(team.lead([&] { return prepare_vectors(ksp, obstacle); }));
    PetscCall(team.agree(obstacle));
    if (!obstacle->empty()) PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
    PetscCall(gather_vector(team, ksp->vec_rhs, b_));
    if (!settings.from_zero) PetscCall(gather_vector(team, ksp->vec_sol, x_));
    has_solved = true;
    PetscCall(team.lead([&] { return iterate(ksp, progress, &outcome, &projection, obstacle); }));
    if (team.has_members()) PetscCall(team.agree(obstacle));
    if (obstacle->empty()) PetscCall(scatter_vector(team, x_, ksp->vec_sol));
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  };

  PetscFunctionBegin;
  settings_ = settings;
  PetscCall(with_value(venue_, &venue, run));
  has_solved = obstacle->empty();
  if (!has_solved) {
    ksp->res_hist_len = history;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(team.share(&outcome));
  PetscCall(progress.conclude(outcome));
  if (ksp->calc_sings == PETSC_FALSE) PetscFunctionReturn(PETSC_SUCCESS);
  auto k = static_cast<PetscInt>(std::sqrt(projection.size()));
  PetscCall(team.share(&k));
  projection.resize(static_cast<std::size_t>(k) * (k + 1));
  PetscCallMPI(MPI_Bcast(projection.data(), static_cast<int>(projection.size()), MPI_DOUBLE, 0,
                         team.members));
  PetscCall(KSPDestroy(&spectrum));
  PetscCall(solve_with_projection(ksp, k, projection, &spectrum));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode OwnSolver::build_solution(KSP ksp, Vec v, Vec* built) {
  const auto copy_partial = [&] {
    PetscFunctionBegin;
    if (Vec(partial_) == nullptr) PetscCall(MatCreateVecs(venue_->A, partial_.out(), nullptr));
    PetscCall(with_array(venue_->on_gpu, partial_, Access::write, [&](PetscScalar* to) {
      return guarded_with_callbacks([&] { iteration_->copy_solution(as_doubles(to)); });
    }));
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  };

  PetscFunctionBegin;
  if (v == nullptr && venue_ != nullptr) {
    PetscCall(VecDuplicate(ksp->vec_sol, shown_.out()));
    v = shown_;
  }
  if (built != nullptr) *built = v != nullptr ? v : ksp->vec_sol;
  if (venue_ == nullptr)
    PetscFunctionReturn(v != nullptr ? VecCopy(ksp->vec_sol, v) : PETSC_SUCCESS);
  PetscCall(venue_->team.lead(copy_partial));
  PetscCall(scatter_vector(venue_->team, partial_, v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
