#include <algorithm>

#include <sptc/krylov/iteration.hpp>

namespace sptc::detail::krylov {

std::unique_ptr<Iteration> Iteration::of(const Solve& solve) {
  switch (solve.settings.recurrence) {
    case Recurrence::cg:
      return make_cg(solve);
    case Recurrence::bcgs:
      return make_bcgs(solve);
    case Recurrence::stationary:
      return make_stationary(solve);
    default:
      return make_gmres(solve);
  }
}

Iteration::Iteration(const Solve& solve) : solve_(solve), space_(solve.place.space) {}

void Iteration::reserve(std::size_t vectors, std::int64_t extra) {
  WorkSpace& work = solve_.work;
  const auto sums =
      static_cast<std::int64_t>(std::max(vectors, work.vectors.size())) + 2 * most_inputs;
  if (work.vectors.size() >= vectors && extra == 0) return;
  double failures = 0;
  try {
    while (work.vectors.size() < vectors) work.vectors.emplace_back(space_, solve_.system.rows);
    if (work.extra.size() < extra) work.extra = {space_, extra};
    if (work.sums.size() < sums) work.sums = {space_, 2 * sums};
    if (work.parts.size() == 0) work.parts = {space_, std::int64_t{most_inputs} * most_parts};
    if (work.state.size() == 0) work.state = {space_, 1};
  } catch (const std::exception&) {
    failures = 1;
  }
  if (solve_.system.is_distributed) solve_.system.sum_over_ranks(&failures, 1);
  if (failures > 0) {
    work = {};
    throw NoRoom();
  }
  if (extra > 0) copy_to_space(space_, work.state.data(), &state_, sizeof state_);
}

Outcome Iteration::run() {
  const Region region("sptc::krylov");
  solve_.work.replay.forget();
  // The residual of the guess has the number zero.
  outcome_.iterations = state_.iterations = -1;
  if (settings_.from_zero) kernels().combine(solve_.x, 0, {});
  iterate();
  solve_.work.replay.forget();
  return outcome_;
}

Launch Iteration::whole() const {
  const WorkSpace& work = solve_.work;
  return {solve_.system.rows, work.state.data(), work.parts.data(), work.sums.data()};
}

Executor executor_for_passes(const Place& place) {
  Executor executor{{}, true, 0, place.stream()};
  if (!is_gpu_space(place.space))
    executor = executor_of(std::get<HostExec>(place.space), "sptc::krylov");
  executor.emulates = place.emulated;
  return executor;
}

void Iteration::pass(const AnyPass& which, int shared_sums, Launch launch) {
  const auto run = [&] {
    if (solve_.launcher) return solve_.launcher({&which, launch});
    run_pass(executor_for_passes({space_, solve_.place.emulated}), which, launch);
  };
  if (shared_sums == 0 || !solve_.system.is_distributed) return run();
  launch.concludes = false;
  run();
  std::vector<double> sums(shared_sums);
  copy_to_host(space_, sums.data(), launch.sums, 8 * std::int64_t{shared_sums});
  solve_.system.sum_over_ranks(sums.data(), shared_sums);
  copy_to_space(space_, launch.sums, sums.data(), 8 * std::int64_t{shared_sums});
  launch.concludes = launch.has_sums = true;
  run();
}

void Iteration::copy(const double* from, double* to) const {
  if (from != to) kernels().combine(to, 0, {{1, from}});
}

const double* Iteration::preconditioned(const double* r, double* z) {
  if (!solve_.system.diagonal) {
    solve_.system.precondition(space_, r, z);
  } else if (const Diagonal d = diagonal(); d.entries != nullptr || d.constant != 1) {
    pass(Scaling{{}, {}, {{r, d.entries}}, z, d});
  } else {
    return r;
  }
  return z;
}

void Iteration::apply_both(const double* x, double* y, double* spare) {
  if (!settings_.is_left) return multiply(preconditioned(x, spare), y);
  const bool is_identity =
      solve_.system.diagonal && diagonal().entries == nullptr && diagonal().constant == 1;
  multiply(x, is_identity ? y : spare);
  if (!is_identity) preconditioned(spare, y);
}

void Iteration::find_residual(bool from_zero, double* r, double* spare) {
  const double* plain = solve_.b;
  if (!from_zero) {
    multiply(solve_.x, spare);
    kernels().combine(spare, 0, {{-1, spare}, {1, solve_.b}});
    plain = spare;
  }
  copy(settings_.is_left ? preconditioned(plain, r) : plain, r);
}

bool Iteration::review(std::int64_t iterations, double norm) {
  if (!is_finite(norm)) {
    outcome_.ending = Ending::not_finite;
    return true;
  }
  solve_.observer.show(iterations, norm);
  return solve_.observer.stops(iterations, norm);
}

void Iteration::catch_up() {
  copy_to_host(space_, &state_, solve_.work.state.data(), sizeof state_);
  if (state_.is_halted != 0 || state_.iterations >= settings_.most_iterations) settle();
  while (outcome_.iterations < state_.iterations && !has_ended()) {
    outcome_.norm = state_.norms[static_cast<int>(++outcome_.iterations % longest_batch)];
    if (review(outcome_.iterations, outcome_.norm) && !has_ended())
      outcome_.ending = Ending::by_test;
  }
  if (has_ended()) return;
  if (outcome_.iterations >= settings_.most_iterations) {
    outcome_.ending = Ending::too_many_iterations;
  } else {
    outcome_.ending = state_.ending;
    outcome_.iterations += state_.unfinished;
  }
}

void Iteration::resume() {
  Launch launch = whole();
  launch.has_sums = true;
  pass(Resumption{{}, {}, solve_.observer.window()}, 0, launch);
  state_.is_halted = 0;
}

/// Products and preconditioners do not stop at a halt, so it aims at half of what seems to be left.
std::int64_t Iteration::next_batch(std::int64_t before, double norm_before) const {
  const Window window = solve_.observer.window();
  if (!only_launches_ || window.lower >= window.upper) return 1;
  const double gain =
      std::log(norm_before / outcome_.norm) / static_cast<double>(outcome_.iterations - before);
  const double left =
      gain > 0 && window.lower > 0 ? std::log(outcome_.norm / window.lower) / gain : HUGE_VAL;
  return static_cast<std::int64_t>(
      std::clamp<double>(left / 2, 1, std::min<std::int64_t>(4 * batch_, longest_batch)));
}

void Iteration::advance_to(std::int64_t end) {
  while (!has_ended() && outcome_.iterations < end) {
    const std::int64_t before = outcome_.iterations;
    const double norm_before = outcome_.norm;
    if (state_.is_halted != 0) resume();
    solve_.system.only_launches();
    for (std::int64_t done = before; done < std::min(before + batch_, end); ++done) {
      const auto launch_step = [&](const Space& space) {
        const Space own = std::exchange(space_, space);
        step(done);
        space_ = own;
      };
      prepare_step(done);
      if (!only_launches_ || !solve_.system.may_replay) {
        step(done);
      } else if (solve_.work.replay.run(solve_.place.space, key_of_step(done), launch_step)) {
        ++outcome_.replays;
      }
    }
    only_launches_ = solve_.system.only_launches() && !solve_.system.is_distributed;
    catch_up();
    if (!has_ended()) batch_ = next_batch(before, norm_before);
  }
}

}  // namespace sptc::detail::krylov
