#include <sptc/sweeps/factors.hpp>

#include <sptc/sweeps/run.hpp>

namespace sptc::detail::sweeps {
namespace {

Pooled<double> mirrored_upper_triangle(const Space& space, const Csr& a) {
  Pooled<double> mirrored(space, a.pattern.entries);
  double* values = mirrored.data();
  for_each(
      space, "sptc::factor::mirror", a.pattern.rows, KOKKOS_LAMBDA(std::int64_t row) {
        for (std::int64_t e = a.pattern.offsets[row]; e < a.pattern.offsets[row + 1]; ++e) {
          const std::int64_t column = a.pattern.indices[e];
          values[e] = a.values[column < row ? place_in_row(a.pattern, column, row) : e];
        }
      });
  return mirrored;
}

void await_factors(const Space& space, const Pooled<double>& factors, std::uint32_t* ticket) {
  double* values = factors.data();
  for_each(
      space, "sptc::factor::start", factors.size(), KOKKOS_LAMBDA(std::int64_t e) {
        values[e] = awaited_value();
        if (e == 0) *ticket = 0;
      });
}

bool all_pivots_pass(const Space& space, const Pattern& a, const double* factors,
                     const PivotTest& test, bool reads_only_upper) {
  return sum_over(
             space, "sptc::factor::test", a.rows,
             KOKKOS_LAMBDA(std::int64_t row, std::int64_t & failures) {
               const std::int64_t diagonal = place_in_row(a, row, row);
               double others = 0;
               for (std::int64_t e = reads_only_upper ? diagonal : a.offsets[row];
                    e < a.offsets[row + 1] && test.relative != 0; ++e)
                 others += e != diagonal ? fabs(factors[e]) : 0;
               const double pivot = test.is_signed ? factors[diagonal] : fabs(factors[diagonal]);
               if (pivot <= test.absolute + test.relative * others) ++failures;
             }) == 0;
}

}  // namespace

IncompleteFactors::IncompleteFactors(const Place& place, const Pattern& a, Nodes nodes,
                                     bool is_cholesky, const Limits& limits)
    : is_cholesky_(is_cholesky), limits_(limits), nodes_(std::move(nodes)) {
  const Levels lower(place, a, false, nodes_.ranges(), limits, true);
  order_ = lower.order;
  own_.emplace(Pair{Sweep(place, a, lower, limits.order),
                    Sweep(place, a, {place, a, true, nodes_.ranges(), limits}, limits.order)});
  factors_ = {place.space, a.entries};
  between_ = {place.space, a.rows};
}

bool IncompleteFactors::eliminate(const Place& place, const Csr& a, const Shifts& shifts,
                                  const PivotTest& test) {
  const Pooled<double> mirrored =
      is_cholesky_ ? mirrored_upper_triangle(place.space, a) : Pooled<double>();
  const Pooled<std::uint32_t> ticket(place.space, 1);
  await_factors(place.space, factors_, ticket.data());
  run(place, "sptc::factor::eliminate",
      Elimination{{a.pattern, is_cholesky_ ? ValueArray(mirrored.data()) : a.values},
                  reinterpret_cast<const std::int32_t*>(order_.data()),
                  shifts.of_all,
                  shifts.least,
                  shifts.of_small,
                  factors_.data(),
                  ticket.data()});
  return all_pivots_pass(place.space, a.pattern, factors_.data(), test, is_cholesky_);
}

void IncompleteFactors::accept(const Place& place, const Pattern& a) {
  const Csr lu{a, ValueArray(factors_.data())};
  own_->front().take_values(place.space, lu,
                            {place.space, lu, nodes_.ranges(), {true, false, true}});
  own_->back().take_values(place.space, lu,
                           {place.space, lu, nodes_.ranges(), {false, true, false}});
  transposed_is_current_ = false;
}

void IncompleteFactors::allow_floats(const Space& space, bool allowed) {
  for (Sweep& sweep : *own_) sweep.allow_floats(space, allowed);
}

void IncompleteFactors::prepare_transposed(const Place& place, const Pattern& a) {
  const SharedCsr t = Transpose(place.space, a).with(place.space, ValueArray(factors_.data()));
  const auto sweep = [&](bool upper) {
    return Sweep(place, t.pattern, {place, t.pattern, upper, {}, {limits_.order}}, limits_.order);
  };
  if (!transposed_) transposed_.emplace(Pair{sweep(false), sweep(true)});
  transposed_->front().take_values(place.space, t, {place.space, t, {}, {true, false, false}});
  transposed_->back().take_values(place.space, t, {});
  transposed_is_current_ = true;
}

void IncompleteFactors::solve_by(const Place& place, const Pair& pair, const double* b, double* x,
                                 int columns) const {
  pair[0].solve(place, {b}, between_.data(), columns);
  pair[1].solve(place, {between_.data()}, x, columns);
}

void IncompleteFactors::solve(const Place& place, const double* b, double* x, int columns) const {
  solve_by(place, *own_, b, x, columns);
}

void IncompleteFactors::reserve(const Space& space, int columns) {
  for (Sweep& sweep : *own_) sweep.reserve(space, columns);
  const std::int64_t length = own_->front().rows() * columns;
  if (between_.size() < length) between_ = {space, length};
}

void IncompleteFactors::solve_transposed(const Place& place, const double* b, double* x) const {
  solve_by(place, is_cholesky_ ? *own_ : *transposed_, b, x, 1);
}

double lack_of_dominance(const Space& space, const Csr& a) {
  return reduce_over<Kokkos::Max, double>(
      space, "sptc::factor::dominance", a.pattern.rows,
      KOKKOS_LAMBDA(std::int64_t row, double& most) {
        double excess = 0;
        for (std::int64_t e = a.pattern.offsets[row]; e < a.pattern.offsets[row + 1]; ++e)
          excess += a.pattern.indices[e] == row ? -a.values[e] : fabs(a.values[e]);
        most = fmax(most, excess);
      });
}

}  // namespace sptc::detail::sweeps
