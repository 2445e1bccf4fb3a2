#include <sptc/multigrid/vectors.hpp>

#include <sptc/core/pooled_patterns.hpp>
#include <sptc/sparse/results.hpp>

namespace sptc::detail::multigrid {

void WorkVector::reserve(const Space& space, std::int64_t rows, int scalar_bytes) {
  const std::int64_t bytes = rows * scalar_bytes;
  if (bytes <= bytes_) return;
  *this = {};
  memory_ = std::visit(
      [&](const auto& exec) {
        return executor_of(exec, "sptc::cycle::vector").allocate(bytes, nullptr);
      },
      space);
  bytes_ = bytes;
}

template <class Exec>
double largest_magnitude(const Exec& exec, const double* x, std::int64_t rows) {
  double largest = 0;
  Kokkos::parallel_reduce(
      "sptc::cycle::norm", Range<Exec>(exec, 0, rows),
      KOKKOS_LAMBDA(std::int64_t row, double& most) { most = fmax(most, fabs(x[row])); },
      Kokkos::Max<double>(largest));
  return largest;
}

double infinity_norm(const Space& space, const double* x, std::int64_t rows) {
  return std::visit([&](const auto& exec) { return largest_magnitude(exec, x, rows); }, space);
}

template <class Scalar, class Input>
struct UpdateRow {
  const Input* x;
  double factor;
  Results<Scalar> results;
  /// Of a block's rows, in place of those of the results.
  const Scalar* weights;
  int width;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const auto sum = static_cast<Scalar>(factor * x[i]);
    if (weights == nullptr) return results.store(i, sum);
    auto terms = results.terms(i);
    terms.weight = weights[i / width];
    results.put(i, results.complete(terms, sum));
  }
};

void VectorKernels::launch(std::int64_t rows, int x_bytes, double factor,
                           const Operands& operands) const {
  const auto run_as = [&](auto scalar, auto input) {
    using Scalar = decltype(scalar);
    using Input = decltype(input);
    UpdateRow<Scalar, Input> body{static_cast<const Input*>(operands.x), factor,
                                  Results<Scalar>(operands), nullptr, width};
    if (width > 0) std::swap(body.weights, body.results.weights);
    for_each(space, "sptc::cycle::update", length_of(rows), body);
  };
  const auto run = [&] {
    if (arithmetic.bytes() == 8) return run_as(double{}, double{});
    x_bytes == 8 ? run_as(float{}, double{}) : run_as(float{}, float{});
  };
  around != nullptr ? around(std::cref(run)) : run();
}

void VectorKernels::multiply(Operator& A, std::int64_t rows, const Operands& operands,
                             bool may_round) const {
  if (width == 0) return A.apply(space, operands);
  const bool is_plain =
      operands.alpha == 1 && operands.beta == 0 && !Results<float>(operands).updates;
  A.apply_to_block(space, {width, operands.x, is_plain ? operands.y : sums, may_round});
  Operands rest = operands;
  rest.x = sums;
  if (!is_plain) update(rows, rest);
}

void VectorKernels::update(std::int64_t rows, const Operands& operands) const {
  launch(rows, arithmetic.bytes(), 1, operands);
}

void VectorKernels::update(std::int64_t rows, const void* x, double factor,
                           Operands operands) const {
  operands.x = x;
  launch(rows, arithmetic.outer_bytes, factor, operands);
}

void VectorKernels::copy_out(std::int64_t rows, const ScaledVector& x, void* y) const {
  Operands operands{1, x.data, 0, nullptr, nullptr};
  arithmetic.redirect(operands, y, x.factor);
  update(rows, operands);
}

}  // namespace sptc::detail::multigrid
