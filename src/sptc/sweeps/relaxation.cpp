#include <sptc/sweeps/relaxation.hpp>

namespace sptc::detail::sweeps {
namespace {

void copy_iterate(const Space& space, std::int64_t rows, const double* from, double* to) {
  for_each(
      space, "sptc::sweep::copy", rows, KOKKOS_LAMBDA(std::int64_t row) { to[row] = from[row]; });
}

}  // namespace

Relaxation::Relaxation(const Place& place, const Pattern& a, Nodes nodes, Directions directions,
                       const Limits& limits)
    : rows_(a.rows), nodes_(std::move(nodes)), other_(place.space, a.rows) {
  for (const bool upper : {false, true}) {
    if (upper ? directions.backward : directions.forward)
      (upper ? backward_ : forward_)
          .emplace(place, a, Levels(place, a, upper, nodes_.ranges(), limits), limits.order);
  }
}

double Relaxation::take_values(const Space& space, const Csr& a, double omega, double shift) {
  const BlockInverses inverses(space, a, nodes_.ranges(), {true, true, false, shift, omega});
  if (forward_) forward_->take_values(space, a, inverses);
  if (backward_) backward_->take_values(space, a, inverses);
  omega_ = omega;
  return inverses.least_pivot();
}

void Relaxation::allow_floats(const Space& space, bool allowed) {
  if (forward_) forward_->allow_floats(space, allowed);
  if (backward_) backward_->allow_floats(space, allowed);
}

void Relaxation::reserve(const Space& space, int columns) {
  if (forward_) forward_->reserve(space, columns);
  if (backward_) backward_->reserve(space, columns);
  if (other_.size() < rows_ * columns) other_ = {space, rows_ * columns};
}

std::vector<const Sweep*> Relaxation::sweeps(Directions only) const {
  std::vector<const Sweep*> all;
  if (forward_ && only.forward) all.push_back(&*forward_);
  if (backward_ && only.backward) all.push_back(&*backward_);
  return all;
}

/// The iterate goes to and fro between x and the other array, so as to end in x.
void Relaxation::relax(const Place& place, const Csr& a, const double* b, double* x, bool from_zero,
                       std::int64_t iterations, Directions only, int columns) const {
  const std::vector<const Sweep*> halves = sweeps(only);
  const auto count = iterations * static_cast<std::int64_t>(halves.size());
  const auto result_of = [&](std::int64_t half) {
    return (count - half) % 2 == 1 ? x : other_.data();
  };
  if (!from_zero && result_of(-1) != x)
    copy_iterate(place.space, rows_ * columns, x, other_.data());
  for (std::int64_t half = 0; half < count; ++half) {
    RightSide right{b,          true, 1, from_zero && half == 0 ? nullptr : result_of(half - 1),
                    1 - omega_, a};
    // What the first half has made of b and the lower triangle is that iterate itself.
    if (from_zero && half == 1 && halves.size() == 2) right = {result_of(0), false, 2 - omega_};
    halves[half % halves.size()]->solve(place, right, result_of(half), columns);
  }
}

}  // namespace sptc::detail::sweeps
