#include <sptc/sparse/ranks.hpp>

#include <algorithm>

#include <sptc/core/pooled_patterns.hpp>

namespace sptc::detail {

LocalNumbers Numbering::numbers(const std::int64_t* ghosts) const {
  const std::int64_t first = starts_[rank_];
  return {first, own(), std::lower_bound(ghosts_.begin(), ghosts_.end(), first) - ghosts_.begin(),
          static_cast<std::int64_t>(ghosts_.size()), ghosts};
}

Numbering Numbering::with_ghosts(const Space& space, std::vector<std::int64_t> known) const {
  const auto is_own = [&](std::int64_t i) { return i >= starts_[rank_] && i < starts_[rank_ + 1]; };
  known.erase(std::remove_if(known.begin(), known.end(), is_own), known.end());
  std::sort(known.begin(), known.end());
  known.erase(std::unique(known.begin(), known.end()), known.end());
  Numbering result(rank_, starts_);
  if (!known.empty()) result.ghosts_in_space_ = {space, known};
  result.ghosts_ = std::move(known);
  return result;
}

Numbering Numbering::regrouped(const Space& space, int from, int to) const {
  std::vector<std::int64_t> starts = starts_;
  for (std::int64_t& start : starts) start = start / from * to;
  std::vector<std::int64_t> known;
  for (const std::int64_t ghost : ghosts_) {
    for (int k = 0; k < to; ++k) known.push_back(ghost / from * to + k);
  }
  return Numbering(rank_, std::move(starts)).with_ghosts(space, std::move(known));
}

int Numbering::owner(std::int64_t global) const {
  return static_cast<int>(std::upper_bound(starts_.begin(), starts_.end(), global) -
                          starts_.begin() - 1);
}

Ranks::Messages<std::int64_t> Numbering::wanted_by_others(const Ranks& ranks) const {
  Ranks::Messages<std::int64_t> wishes;
  for (const std::int64_t ghost : ghosts_) {
    const int other = owner(ghost);
    wishes[other].push_back(ghost - starts_[other]);
  }
  return ranks.exchange(wishes);
}

GhostUpdate::GhostUpdate(const Space& space, const Ranks& ranks, const Numbering& numbering)
    : space_(space), ranks_(ranks), numbers_(numbering.in_space()) {
  if (ranks.size() == 1) return;
  wanted_ = numbering.wanted_by_others(ranks);
  all_wanted_ = {space, joined(wanted_)};
}

void GhostUpdate::update(void* array) const {
  if (ranks_.size() == 1) return;
  using Word = Array<char, 8>;
  auto* words = static_cast<Word*>(array);
  const Pooled<Word> gathered(space_, all_wanted_.size());
  Word* to = gathered.data();
  const Word* own = words + numbers_.below;
  const std::int64_t* wanted = all_wanted_.data();
  for_each(
      space_, "sptc::ghosts::gather", gathered.size(),
      KOKKOS_LAMBDA(std::int64_t i) { to[i] = own[wanted[i]]; });
  const std::vector<Word> values = gathered.on_host(space_);
  Ranks::Messages<Word> sent;
  auto next = values.begin();
  for (const auto& [other, places] : wanted_) {
    const auto first = std::exchange(next, next + static_cast<std::ptrdiff_t>(places.size()));
    sent[other].assign(first, next);
  }
  const std::vector<Word> got = joined(ranks_.exchange(sent));
  const std::int64_t below = numbers_.below;
  copy_to_space(space_, words, got.data(), 8 * below);
  copy_to_space(space_, words + below + numbers_.own, got.data() + below,
                8 * (numbers_.ghost_count - below));
}

}  // namespace sptc::detail
