#include <sptc/spgemm/chain.hpp>

#include <algorithm>
#include <set>

namespace sptc::detail::spgemm {
namespace {

/// What is left of the allowance when the transposes have been made. A factor that comes twice
/// counts once.
std::int64_t work_bytes_of(const std::vector<Factor>& factors) {
  std::set<const void*> counted;
  std::int64_t inputs = 0;
  std::int64_t transposes = 0;
  for (const auto& [matrix, is_transposed] : factors) {
    const Pattern& a = matrix.local.pattern;
    if (counted.insert(a.offsets.data()).second) inputs += bytes_of_csr(a);
    if (is_transposed) transposes += 16 * a.entries + 8 * a.columns;
  }
  return std::max(inputs * 3 / 2 - transposes, inputs / 8);
}

}  // namespace

std::vector<RankRows> Chain::local_factors(const Space& space, const Ranks& ranks,
                                           const std::vector<Factor>& factors) {
  std::vector<RankRows> local;
  for (std::size_t i = 0; i < factors.size(); ++i) {
    const auto& [given, is_transposed] = factors[i];
    const RankRows matrix =
        is_transposed ? transposed(space, ranks, given, transposes_.at(i)) : given;
    local.push_back(i == 0 ? matrix : with_ghost_rows(space, ranks, matrix, local.back().columns));
  }
  return local;
}

Chain::Chain(const Place& place, const Ranks& ranks, std::vector<Factor> factors) {
  const Region region("sptc::spgemm::symbolic");
  const PoolScope scope(place.space);
  for (Factor& factor : factors) factor.matrix.local.drop_values();
  const std::vector<RankRows> local = local_factors(place.space, ranks, factors);
  const Pattern& first = local[0].local.pattern;
  const Pattern& second = local[1].local.pattern;
  c_ = {
      local.size() == 2
          ? of_two_.emplace(place, first, second).list_columns(place, first, second)
          : of_three_.emplace(place, first, second, local[2].local.pattern, work_bytes_of(factors))
                .pattern(),
      local.front().rows, local.back().columns};
}

void Chain::sum(const Place& place, const Ranks& ranks, const std::vector<Factor>& factors,
                double* values) {
  const Region region("sptc::spgemm::numeric");
  const PoolScope scope(place.space);
  // The pool hands these out again.
  work_space_.clear();
  const std::vector<RankRows> local = local_factors(place.space, ranks, factors);
  SharedCsr between;
  if (of_two_) {
    of_two_->sum(place, local[0].local, local[1].local, values);
  } else {
    between = of_three_->sum(place, local[0].local, local[1].local, local[2].local, values);
  }
  if (!keeps_work_space_) return;
  work_space_.push_back(between.own_values);
  for (std::size_t i = 0; i < factors.size(); ++i) {
    if (factors[i].is_transposed) work_space_.push_back(local[i].local.own_values);
  }
}

RankRows Chain::evaluate(const Place& place, const Ranks& ranks,
                         const std::vector<Factor>& factors) {
  RankRows c = c_;
  sum(place, ranks, factors, c.local.new_values(place.space));
  return c;
}

std::string Chain::describe() const {
  if (of_three_ && of_three_->slabs() > 0)
    return "in " + std::to_string(of_three_->slabs()) + " slabs";
  const std::string side = std::to_string(of_two_ ? of_two_->block() : of_three_->block());
  return side == "1" ? "by rows" : "in blocks of " + side + " x " + side;
}

RankRows multiply(const Place& place, const Ranks& ranks, const std::vector<Factor>& factors) {
  Chain chain(place, ranks, factors);
  const auto has_values = [](const Factor& factor) { return factor.matrix.local.has_values(); };
  return std::all_of(factors.begin(), factors.end(), has_values)
             ? chain.evaluate(place, ranks, factors)
             : chain.pattern();
}

}  // namespace sptc::detail::spgemm
