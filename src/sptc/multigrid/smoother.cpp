#include <sptc/multigrid/smoother.hpp>

#include <cmath>

namespace sptc::detail::multigrid {
namespace {

/// What a step adds of the last two iterates.
Update momentum_of(const Step& step, const ScaledVector& now, const ScaledVector& before) {
  const bool recalls = step.momentum != 0 && before.factor != 0;
  return {nullptr, now.data, (1 + step.momentum) * now.factor, recalls ? before.data : nullptr,
          recalls ? -step.momentum * before.factor : 0};
}

/// Unless it is null.
void redirect_to(Output* output, const VectorKernels& kernels, Operands& operands) {
  if (output == nullptr) return;
  kernels.arithmetic.redirect(operands, output->array, output->factor);
  output->written = true;
}

}  // namespace

const void* residual_of(const VectorKernels& kernels, Operator& A, std::int64_t rows, const void* b,
                        const ScaledVector& x, void* spare, bool may_round) {
  if (x.factor == 0) return b;
  kernels.multiply(A, rows, {-x.factor, x.data, 1, b, spare}, may_round);
  return spare;
}

void Smoother::define(std::int64_t rows, std::vector<Step> steps, bool from_zero,
                      const DiagonalRange& inverse_diagonal) {
  rows_ = rows;
  steps_ = std::move(steps);
  from_zero_ = from_zero;
  inverse_diagonal_ = inverse_diagonal;
  one_pass_ = nullptr;
  preconditioner_ = nullptr;
  use_projections(nullptr, nullptr);
}

void Smoother::use_projections(Projection of_change, Projection of_residual) {
  project_change_ = std::move(of_change);
  project_residual_ = std::move(of_residual);
}

std::optional<double> Smoother::constant_inverse_diagonal() const {
  const auto [least, greatest] = inverse_diagonal_.values;
  return least == greatest && !preconditioner_ ? std::optional<double>(least) : std::nullopt;
}

Interval Smoother::magnitudes() const {
  const double first = steps_.empty() ? 1 : std::fabs(steps_[0].weight);
  const auto [least, greatest] = inverse_diagonal_.magnitudes;
  return {first * least, first * greatest};
}

void Smoother::reserve(const VectorKernels& kernels) {
  if (has_weights()) weights_.reserve(kernels.space, rows_, kernels.arithmetic.bytes());
  if (preconditioner_)
    residual_.reserve(kernels.space, kernels.length_of(rows_), kernels.arithmetic.bytes());
  const int changes = is_one_pass() ? 1 : projects() ? 2 : 0;
  for (int v = 0; v < changes; ++v)
    change_.vectors[v].reserve(kernels.space, rows_, kernels.arithmetic.bytes());
}

void Smoother::prepare(const VectorKernels& kernels, const void* inverse_diagonal) {
  const double scale = kernels.arithmetic.storage.scale;
  if (has_weights()) {
    unit_ = 1 / steps_[0].weight;
    kernels.update(rows_, inverse_diagonal, steps_[0].weight / scale,
                   {1, nullptr, 0, nullptr, weights_.data()});
  } else {
    unit_ = inverse_diagonal_.values.least / scale;
    weights_ = {};
  }
}

/// The steps start from zero, on the residual, and their result is added to x.
void Smoother::add_change(const VectorKernels& kernels, Operator& A, const void* b,
                          const Iterates& work, ScaledVector& x, Output* output) const {
  void* spare = work.other_than(x);
  const void* residual = residual_of(kernels, A, rows_, b, x, spare);
  if (project_residual_) {
    project_residual_({residual, 1}, {1, nullptr, 0, nullptr, spare});
    residual = spare;
  }
  ScaledVector change;
  if (is_one_pass()) {
    one_pass_(residual, change_.vectors[0].data());
    change = {change_.vectors[0].data(), 1};
  } else {
    take_steps(kernels, A, residual, change_, change, nullptr);
  }
  Operands sum{project_change_ ? 1 : change.factor, change.data, x.factor, x.data, spare};
  redirect_to(output, kernels, sum);
  project_change_ ? project_change_(change, sum) : kernels.update(rows_, sum);
  x = {sum.y, 1};
}

void Smoother::apply(const VectorKernels& kernels, Operator& A, const void* b, const Iterates& work,
                     ScaledVector& x, Output* output) const {
  if (from_zero_) x = {};
  if (projects() || (is_one_pass() && x.factor != 0))
    return add_change(kernels, A, b, work, x, output);
  if (!is_one_pass()) return take_steps(kernels, A, b, work, x, output);
  void* result = output != nullptr ? output->array : work.other_than(x);
  one_pass_(b, result);
  x = {result, 1};
  if (output != nullptr) output->written = true;
}

void Smoother::take_preconditioned_steps(const VectorKernels& kernels, Operator& A, const void* b,
                                         const Iterates& work, ScaledVector& x,
                                         Output* output) const {
  ScaledVector before;
  for (const Step& step : steps_) {
    const ScaledVector now = x;
    Operands operands{step.weight / kernels.arithmetic.storage.scale, nullptr, 0, nullptr,
                      work.other_than(now)};
    if (now.factor != 0) operands.update = momentum_of(step, now, before);
    x = {operands.y, 1};
    if (&step == &steps_.back()) redirect_to(output, kernels, operands);
    preconditioner_({residual_of(kernels, A, rows_, b, now, residual_.data()), 1}, operands);
    before = now;
  }
}

void Smoother::take_steps(const VectorKernels& kernels, Operator& A, const void* b,
                          const Iterates& work, ScaledVector& x, Output* output) const {
  if (preconditioner_) return take_preconditioned_steps(kernels, A, b, work, x, output);
  const bool is_rough = x.factor == 0;
  ScaledVector before;
  for (const Step& step : steps_) {
    const double weight = step.weight * unit_;
    const ScaledVector now = x;
    // A multiple of b need not be stored, unless A times b itself could leave the range.
    if (now.factor == 0 && !has_weights() && std::fabs(std::logb(weight)) <= 32) {
      x = {b, weight};
      continue;
    }
    Operands operands{weight, b, 0, nullptr, work.other_than(now), {}, {weights_.data()}};
    if (now.factor != 0) {
      operands.alpha = -weight * now.factor;
      operands.x = now.data;
      operands.beta = weight;
      operands.addend = b;
      operands.update = momentum_of(step, now, before);
      operands.update.weights = weights_.data();
    }
    x = {operands.y, 1};
    if (&step == &steps_.back()) redirect_to(output, kernels, operands);
    now.factor != 0 ? kernels.multiply(A, rows_, operands, is_rough)
                    : kernels.update(rows_, operands);
    before = now;
  }
}

}  // namespace sptc::detail::multigrid
