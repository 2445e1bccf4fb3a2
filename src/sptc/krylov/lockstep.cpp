#include <sptc/krylov/lockstep.hpp>

#include <algorithm>
#include <array>
#include <deque>

#include <sptc/krylov/coroutine.hpp>

namespace sptc::detail::krylov {
namespace {

/// In the order in which they are served, if as many columns wait for each. Passes may differ
/// between ranks, so all of them come before anything collective.
enum class Need { pass, sums, preconditioner, product, nothing };

/// One solve. It runs on a stack of its own, and leaves all calls of its caller's to that caller's.
class ColumnIteration final : System, Observer {
 public:
  ColumnIteration(const Place& place, const System& single, const Settings& settings,
                  const ColumnSolve& solve)
      : observer_(*solve.observer), coroutine_([this, place, settings, solve] {
          const auto await_pass = [this](const PassCall& next) {
            call = next;
            await(Need::pass, nullptr, nullptr);
          };
          outcome =
              Iteration::of({place, *this, *this, work_, settings, solve.b, solve.x, await_pass})
                  ->run();
          need = Need::nothing;
        }) {
    rows = single.rows;
    is_distributed = single.is_distributed;
    diagonal = single.diagonal;
    is_homogeneous = single.is_homogeneous;
  }

  /// Until its next need.
  void advance() {
    for (coroutine_.resume(); errand_; coroutine_.resume()) std::exchange(errand_, nullptr)();
  }

  Need need = Need::nothing;
  const double* from = nullptr;
  double* to = nullptr;
  int count_of_sums = 0;
  PassCall call{};
  Outcome outcome;

 private:
  void await(Need what, const double* operand, double* result) {
    std::tie(need, from, to) = std::tie(what, operand, result);
    coroutine_.suspend();
  }

  std::int64_t multiply(const Space& /*space*/, const double* x, double* y,
                        double* /*parts*/) override {
    await(Need::product, x, y);
    return 0;
  }
  void precondition(const Space& /*space*/, const double* r, double* z) override {
    await(Need::preconditioner, r, z);
  }
  void sum_over_ranks(double* sums, int count) override {
    count_of_sums = count;
    await(Need::sums, sums, sums);
  }
  bool only_launches() override { return true; }

  bool stops(std::int64_t iterations, double norm) override {
    bool does = false;
    errand_ = [&] { does = observer_.stops(iterations, norm); };
    coroutine_.suspend();
    return does;
  }
  Window window() const override { return observer_.window(); }

  Observer& observer_;
  WorkSpace work_;
  std::function<void()> errand_;
  Coroutine coroutine_;
};

using Waiting = std::vector<ColumnIteration*>;

/// Serving the most first brings columns that have fallen out of step together again.
Waiting next_to_serve(std::deque<ColumnIteration>& columns) {
  std::array<Waiting, 5> by_need;
  for (ColumnIteration& column : columns) {
    Waiting& others = by_need.at(static_cast<int>(column.need));
    if (column.need != Need::pass || others.empty() || column.call.is_like(others[0]->call))
      others.push_back(&column);
  }
  const auto& [passes, sums, preconditioners, products, ended] = by_need;
  if (!passes.empty()) return passes;
  if (!sums.empty()) return sums;
  return preconditioners.size() >= products.size() ? preconditioners : products;
}

void pass_together(const Place& place, const Waiting& waiting) {
  std::vector<PassCall> calls(waiting.size());
  std::transform(waiting.begin(), waiting.end(), calls.begin(),
                 [](const ColumnIteration* column) { return column->call; });
  run_passes(executor_for_passes(place), calls);
}

void sum_together(System& single, const Waiting& waiting) {
  std::vector<double> all;
  for (const ColumnIteration* column : waiting)
    all.insert(all.end(), column->from, column->from + column->count_of_sums);
  single.sum_over_ranks(all.data(), static_cast<int>(all.size()));
  const double* next = all.data();
  for (const ColumnIteration* column : waiting) {
    std::copy_n(next, column->count_of_sums, column->to);
    next += column->count_of_sums;
  }
}

void apply_together(BlockSystem& blocks, const Waiting& waiting) {
  ColumnList from;
  ColumnList to;
  for (const ColumnIteration* column : waiting) {
    from.add(column->from);
    to.add(column->to);
  }
  waiting[0]->need == Need::product ? blocks.multiply(from, to) : blocks.precondition(from, to);
}

}  // namespace

std::vector<Outcome> solve_in_lockstep(const Place& place, System& single, BlockSystem& blocks,
                                       const Settings& settings,
                                       const std::vector<ColumnSolve>& solves) {
  std::deque<ColumnIteration> columns;
  for (const ColumnSolve& solve : solves)
    columns.emplace_back(place, single, settings, solve).advance();
  for (Waiting waiting; !(waiting = next_to_serve(columns)).empty();) {
    if (waiting[0]->need == Need::pass) {
      pass_together(place, waiting);
    } else if (waiting[0]->need == Need::sums) {
      sum_together(single, waiting);
    } else {
      apply_together(blocks, waiting);
    }
    for (ColumnIteration* column : waiting) column->advance();
  }
  std::vector<Outcome> outcomes(columns.size());
  std::transform(columns.begin(), columns.end(), outcomes.begin(),
                 [](const ColumnIteration& column) { return column.outcome; });
  return outcomes;
}

}  // namespace sptc::detail::krylov
