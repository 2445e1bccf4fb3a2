#include <sptc/sweeps/sweep.hpp>

#include <sptc/sweeps/run.hpp>

namespace sptc::detail::sweeps {
namespace {

/// An entry of M^-1 T. The rows of a node have their columns in the same places.
struct ScaledEntry {
  Csr a;
  InverseRows inverses;

  KOKKOS_FUNCTION double operator()(std::int64_t row, std::int32_t place) const {
    return inverses.times(
        row, [&](std::int64_t other) { return a.values[a.pattern.offsets[other] + place]; });
  }
};

/// Also makes x awaited, and the ticket zero. If `computed` is null, it does only that.
void prepare_substitution(const Space& space, bool is_upper, const RightSide& right,
                          const InverseRows& inverses, double* computed, const Unknowns& all) {
  const Csr& a = right.matrix;
  for_each(
      space, "sptc::sweep::right_side", all.rows * all.columns, KOKKOS_LAMBDA(std::int64_t i) {
        const std::int64_t start = all.columns > 1 ? i - i % all.rows : 0;
        const std::int64_t row = i - start;
        all.x[i] = awaited_value();
        if (row == 0) all.ticket[i / all.rows] = 0;
        if (computed == nullptr) return;
        const std::int64_t first = inverses.nodes.first(row);
        const std::int64_t end = first + inverses.nodes.size(row);
        computed[i] = inverses.times(row, [&](std::int64_t other) {
          double sum = right.b[start + other];
          if (right.old == nullptr) return sum;
          for (std::int64_t e = a.pattern.offsets[other]; e < a.pattern.offsets[other + 1]; ++e) {
            const std::int64_t column = a.pattern.indices[e];
            if (is_upper ? column < first : column >= end)
              sum -= a.values[e] * right.old[start + column];
          }
          return sum;
        });
        if (right.old != nullptr) computed[i] += right.old_factor * right.old[i];
      });
}

}  // namespace

Sweep::Sweep(const Place& place, const Pattern& a, const Levels& levels, Order order)
    : rows_(a.rows),
      is_upper_(levels.upper),
      levels_(levels.count),
      pencils_(levels.pencils),
      right_(place.space, a.rows),
      ticket_(place.space, 1) {
  if (pencils_) {
    seconds_ = seconds_of_pencils(*pencils_, multiprocessors_of(place.space));
    return;
  }
  const Schedule schedule(place.space, a, levels, order);
  order_ = schedule.has_rings() ? Order::by_tiles : Order::by_levels;
  seconds_ = schedule.seconds;
  layout_.emplace(place.space, levels.triangle(a), schedule);
}

void Sweep::take_values(const Space& space, const Csr& a, BlockInverses inverses) {
  inverses_ = std::move(inverses);
  const ScaledEntry entry{a, inverses_.rows()};
  if (pencils_) {
    fill_pencils(space, *pencils_, a.pattern, entry, values_.open(space, pencils_->values()));
  } else {
    layout_->fill(space, entry, values_.open(space, layout_->indices.size()));
  }
  values_.settle(space);
}

void Sweep::reserve(const Space& space, int columns) {
  if (ticket_.size() >= columns) return;
  right_ = {space, rows_ * columns};
  ticket_ = {space, columns};
}

void Sweep::solve(const Place& place, const RightSide& right, double* x, int columns) const {
  const bool is_ready =
      right.old == nullptr && (!right.is_inverted || inverses_.rows().entries == nullptr);
  const Unknowns all{rows_, columns, is_ready ? right.b : right_.data(), x, ticket_.data()};
  prepare_substitution(place.space, is_upper_, right, inverses_.rows(),
                       is_ready ? nullptr : right_.data(), all);
  if (pencils_) {
    return run(place, "sptc::sweep::pencils",
               PencilSubstitution{*pencils_, values_.view(), right.factor, all});
  }
  run(place, "sptc::sweep::substitute",
      Substitution{layout_->first_slices.size() - 1, layout_->first_slices.data(),
                   layout_->slices.data(),
                   reinterpret_cast<const std::int32_t*>(layout_->rows.data()),
                   layout_->indices.data(), values_.view(), right.factor, all});
}

}  // namespace sptc::detail::sweeps
