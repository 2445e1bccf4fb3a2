#include <sptc/multigrid/cycle.hpp>

#include <cmath>

namespace sptc::detail::multigrid {

std::int64_t Cycle::rows_at(std::size_t depth) const {
  return depth < levels.size() ? levels[depth].rows : coarse_solver->rows;
}

bool Cycle::has_level_below(std::size_t depth) const {
  return depth + 1 < levels.size() || coarse_solver.has_value();
}

std::vector<Smoother*> Cycle::smoothers_at(std::size_t depth) const {
  const Level& level = levels[depth];
  if (!has_level_below(depth) || level.post_smoother == level.pre_smoother)
    return {level.pre_smoother};
  return {level.pre_smoother, level.post_smoother};
}

Arithmetic Cycle::arithmetic(Precision precision, int outer_bytes) const {
  Interval all{HUGE_VAL, 0};
  if (coarse_solver) all = coarse_solver->magnitudes.value_or(all);
  for (std::size_t depth = 0; depth < levels.size(); ++depth) {
    for (const Smoother* smoother : smoothers_at(depth)) {
      if (smoother->is_one_pass()) return {outer_bytes};
      all = all.joined_with(smoother->magnitudes());
    }
  }
  const Interval finest = levels.empty() ? all : levels[0].pre_smoother->magnitudes();
  return choose_arithmetic(precision, outer_bytes, finest, all);
}

void Cycle::reserve(const VectorKernels& kernels) {
  const auto reserve_at = [&](std::size_t depth, WorkVector& vector) {
    vector.reserve(kernels.space, kernels.length_of(rows_at(depth)), kernels.arithmetic.bytes());
  };
  vectors_.resize(levels.size());
  if (kernels.arithmetic.is_narrow() && kernels.width == 0) reserve_at(0, narrow_b_);
  for (std::size_t depth = 0; depth < levels.size(); ++depth) {
    for (WorkVector& vector : vectors_[depth].work.vectors) reserve_at(depth, vector);
    for (Smoother* smoother : smoothers_at(depth)) smoother->reserve(kernels);
    if (has_level_below(depth)) reserve_at(depth + 1, vectors_[depth].coarse_b);
  }
  if (coarse_solver) reserve_at(levels.size(), coarse_x_);
}

void Cycle::release() {
  vectors_.clear();
  narrow_b_ = coarse_x_ = {};
}

std::int64_t Cycle::bytes() const {
  std::int64_t sum = narrow_b_.bytes() + coarse_x_.bytes();
  for (const auto& [work, coarse_b] : vectors_)
    sum += work.vectors[0].bytes() + work.vectors[1].bytes() + coarse_b.bytes();
  for (std::size_t depth = 0; depth < levels.size(); ++depth) {
    for (const Smoother* smoother : smoothers_at(depth)) sum += smoother->bytes();
  }
  return sum;
}

void Cycle::solve_coarse(const VectorKernels& kernels, Schedule part, const void* b,
                         ScaledVector& x) const {
  const double scale = kernels.arithmetic.storage.scale;
  if (coarse_solver->inverse != nullptr) {
    kernels.multiply(*coarse_solver->inverse, coarse_solver->rows,
                     {1, b, 0, nullptr, coarse_x_.data()});
  } else {
    coarse_solver->solve(part, b, {x.data, x.factor * scale}, 1 / scale, coarse_x_.data());
  }
  x = {coarse_x_.data(), 1};
}

void Cycle::restrict_from(const VectorKernels& kernels, std::size_t depth, const void* fine) const {
  kernels.multiply(*levels[depth].restriction, rows_at(depth + 1),
                   {1, fine, 0, nullptr, vectors_[depth].coarse_b.data()}, true);
}

void Cycle::add_interpolated(const VectorKernels& kernels, std::size_t depth,
                             const ScaledVector& coarse, ScaledVector& x) const {
  if (coarse.factor == 0) return;
  void* sum = vectors_[depth].work.other_than(x);
  kernels.multiply(*levels[depth].interpolation, rows_at(depth),
                   {coarse.factor, coarse.data, x.factor, x.data, sum});
  x = {sum, 1};
}

const void* Cycle::smooth(const VectorKernels& kernels, std::size_t depth, const void* b,
                          ScaledVector& x) const {
  const Level& level = levels[depth];
  const bool is_rough = x.factor == 0 && !level.pre_smoother->has_preconditioner();
  level.pre_smoother->apply(kernels, *level.matrix, b, vectors_[depth].work, x, nullptr);
  return residual_of(kernels, *level.matrix, level.rows, b, x, vectors_[depth].work.other_than(x),
                     is_rough);
}

void Cycle::correct(const VectorKernels& kernels, std::size_t depth, const void* b,
                    const void* residual, ScaledVector& x, Output* output) const {
  const Level& level = levels[depth];
  ScaledVector correction;
  restrict_from(kernels, depth, residual);
  for (int v = 0; v < level.visits; ++v)
    visit(kernels, depth + 1, vectors_[depth].coarse_b.data(), correction, nullptr);
  add_interpolated(kernels, depth, correction, x);
  level.post_smoother->apply(kernels, *level.post_matrix, b, vectors_[depth].work, x, output);
}

void Cycle::visit(const VectorKernels& kernels, std::size_t depth, const void* b, ScaledVector& x,
                  Output* output) const {
  if (depth == levels.size()) return solve_coarse(kernels, Schedule::multiplicative, b, x);
  if (has_level_below(depth))
    return correct(kernels, depth, b, smooth(kernels, depth, b, x), x, output);
  const Level& level = levels[depth];
  level.pre_smoother->apply(kernels, *level.matrix, b, vectors_[depth].work, x, output);
}

ScaledVector Cycle::rise(const VectorKernels& kernels, std::size_t depth, const void* b,
                         Output* output) const {
  ScaledVector x;
  if (depth == levels.size()) {
    solve_coarse(kernels, schedule, b, x);
    return x;
  }
  const Level& level = levels[depth];
  if (has_level_below(depth)) {
    restrict_from(kernels, depth, b);
    add_interpolated(kernels, depth,
                     rise(kernels, depth + 1, vectors_[depth].coarse_b.data(), nullptr), x);
  }
  if (schedule == Schedule::full) {
    visit(kernels, depth, b, x, output);
  } else {
    level.pre_smoother->apply(kernels, *level.matrix, b, vectors_[depth].work, x, output);
  }
  return x;
}

/// A zero x may have no array, so b's stands in.
void Cycle::store(const VectorKernels& kernels, const ScaledVector& x, const void* b,
                  const Output& output) const {
  if (output.written) return;
  Operands operands{x.factor, x.factor != 0 ? x.data : b, 0, nullptr, nullptr};
  kernels.arithmetic.redirect(operands, output.array, output.factor);
  kernels.update(rows_at(0), operands);
}

ScaledVector Cycle::iterate_on(const VectorKernels& kernels, const void* b, int cycles,
                               Output* output) const {
  if (schedule != Schedule::multiplicative) return rise(kernels, 0, b, output);
  ScaledVector x;
  for (int c = 1; c <= cycles; ++c) visit(kernels, 0, b, x, c == cycles ? output : nullptr);
  return x;
}

void Cycle::apply(const VectorKernels& kernels, const void* b, double norm, void* x,
                  int cycles) const {
  const Arithmetic& arithmetic = kernels.arithmetic;
  const double unit = std::isnormal(norm) ? std::ldexp(1.0, std::ilogb(norm)) : 1;
  const void* rhs = b;
  if (arithmetic.is_narrow()) {
    rhs = narrow_b_.data();
    kernels.update(rows_at(0), b, 1 / unit, {1, nullptr, 0, nullptr, narrow_b_.data()});
  }
  Output output{x, unit * arithmetic.storage.scale};
  const ScaledVector iterate = iterate_on(kernels, rhs, cycles, &output);
  store(kernels, iterate, rhs, output);
}

ScaledVector Cycle::apply_to_block(const VectorKernels& kernels, const void* b, int cycles) const {
  const ScaledVector x = iterate_on(kernels, b, cycles, nullptr);
  return {x.factor != 0 ? x.data : b, x.factor * kernels.arithmetic.storage.scale};
}

bool Cycle::improve(const VectorKernels& kernels, const void* b, void* x, bool from_zero,
                    const std::function<bool(const void* residual)>& is_small) const {
  ScaledVector iterate{x, from_zero ? 0.0 : 1.0};
  const void* residual = smooth(kernels, 0, b, iterate);
  const bool is_done = is_small && is_small(residual);
  // The last kernel cannot store in x, which it may still read.
  if (!is_done) correct(kernels, 0, b, residual, iterate, nullptr);
  store(kernels, iterate, b, {x, 1});
  return is_done;
}

}  // namespace sptc::detail::multigrid
