#include "ts/stepper.hpp"

#include <numeric>

#include <sptc/stencil/terms.hpp>

namespace sptc::plugin {
namespace {

/// By the number of dimensions: how far fused steps reach when they are fastest.
constexpr std::array<int, 3> best_reach{8, 4, 1};

std::vector<double> product_of(const std::vector<double>& a, const std::vector<double>& b) {
  std::vector<double> product(a.size() + b.size() - 1);
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size(); ++j) product[i + j] += a[i] * b[j];
  }
  return product;
}

/// Several steps as a polynomial of I + h A. Its powers stay small, unlike those of h A, whose sum
/// would cancel.
Polynomial in_euler_steps(const std::vector<double>& r, int steps) {
  std::vector<double> one{r.back()};
  for (std::size_t i = r.size() - 1; i-- > 0;) {
    one = product_of(one, {-1, 1});
    one[0] += r[i];
  }
  Polynomial all{one};
  for (int s = 1; s < steps; ++s) all.coefficients = product_of(all.coefficients, one);
  return all;
}

}  // namespace

PetscErrorCode stability_polynomial(TS ts, std::vector<double>* r) {
  PetscInt stages = 0;
  const PetscReal* a = nullptr;
  const PetscReal* b = nullptr;

  PetscFunctionBegin;
  PetscCall(TSRKGetTableau(ts, &stages, &a, &b, nullptr, nullptr, nullptr, nullptr, nullptr));
  std::vector<double> power(stages, 1);
  r->assign(1, 1);
  for (PetscInt degree = 1; degree <= stages; ++degree) {
    r->push_back(std::inner_product(power.begin(), power.end(), b, 0.0));
    for (PetscInt i = stages; i-- > 0;)
      power[i] = std::inner_product(power.begin(), power.begin() + i, a + i * stages, 0.0);
  }
  while (r->size() > 2 && r->back() == 0) r->pop_back();
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Stepper::prepare(Mat A, std::vector<double> r, double h, int steps_asked) {
  const StencilMatrix& matrix = stencil_of(A);
  const Layout& layout = matrix.grid.layout;

  PetscFunctionBegin;
  matrix_ = A;
  r_ = std::move(r);
  h_ = h;
  if (const std::pair now(object(A)->id, matrix.version); now != surveyed_) {
    PetscCall(is_mostly_uniform(A, &uniform_));
    surveyed_ = now;
  }
  const int degree = static_cast<int>(r_.size()) - 1;
  const int radius = std::max(detail::stencil::largest_of(reach_of(matrix.entries)), 1);
  steps_ = steps_asked > 0 ? steps_asked
           : uniform_      ? best_reach[layout.dimensions - 1] / (degree * radius)
                           : 0;
  // Fused steps would round all of u, not just its change, so they never round.
  if (steps_ * degree < 2 || matrix.options().method == Method::swapped) steps_ = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Stepper::work_vector(int number, Vec like) {
  return work_[number] != nullptr ? PETSC_SUCCESS : VecDuplicate(like, &work_[number]);
}

PetscErrorCode Stepper::advance(int steps, Vec from, Vec to) {
  const int degree = static_cast<int>(r_.size()) - 1;

  PetscFunctionBegin;
  if (steps_ > 0 && steps * degree > 1) {
    PetscCall(multiply_fused(matrix_, h_, in_euler_steps(r_, steps), from, to));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (degree > 1) PetscCall(work_vector(1, from));
  Vec sum = from;
  for (int i = degree - 1; i >= 0; --i) {
    Vec next = i % 2 == 0 ? to : work_[1];
    PetscCall(multiply(matrix_, false, sum == from ? h_ * r_.back() : h_, sum, r_[i], from, next));
    sum = next;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Stepper::step(Vec u) {
  PetscFunctionBegin;
  PetscCall(work_vector(0, u));
  PetscCall(VecCopy(u, work_[0]));
  PetscCall(advance(1, work_[0], u));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Stepper::leap(PetscInt count, Vec u) {
  const int steps = std::max(steps_, 1);

  PetscFunctionBegin;
  PetscCall(work_vector(0, u));
  Vec from = u;
  Vec to = work_[0];
  for (PetscInt done = 0; done < count; done += steps) {
    PetscCall(advance(steps, from, to));
    std::swap(from, to);
  }
  if (from != u) PetscCall(VecCopy(from, u));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Stepper::reset() {
  PetscFunctionBegin;
  for (Vec& v : work_) PetscCall(VecDestroy(&v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
