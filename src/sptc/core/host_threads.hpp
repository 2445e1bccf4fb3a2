// Spreads a pass over the host's memory among a few threads.
#pragma once

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <future>
#include <vector>

namespace sptc::detail {

/// One thread copies about a sixth of what PCIe 5 carries.
constexpr int most_host_threads = 8;

inline int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/// Cuts the items into a range for each thread, and calls `body(thread, first, end)` for all. It
/// takes at least one thread, the caller's, and at most `most_host_threads`.
template <class Body>
void share_among_threads(std::int64_t items, std::int64_t wanted_threads, const Body& body) {
  const int threads =
      static_cast<int>(std::clamp<std::int64_t>(wanted_threads, 1, most_host_threads));
  const auto share = [&](int t) { body(t, items * t / threads, items * (t + 1) / threads); };
  std::vector<std::future<void>> others;
  // A thread that cannot be started leaves its share to the caller.
  for (int t = 1; t < threads; ++t)
    others.push_back(std::async(std::launch::async | std::launch::deferred, share, t));
  share(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace sptc::detail
