// Times work on the default execution space.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>

namespace bench {

template <class Work>
double seconds_per_call_in(int calls, const Work& work) {
  Kokkos::fence();
  const Kokkos::Timer timer;
  for (int call = 0; call < calls; ++call) work();
  Kokkos::fence();
  return timer.seconds() / calls;
}

/// The median of five batches of about 5 ms each, after a warm-up.
template <class Work>
double seconds_per_call(const Work& work) {
  const auto batch = [&](int calls) { return seconds_per_call_in(calls, work); };
  batch(1);
  const int calls = static_cast<int>(std::clamp(5e-3 / batch(1), 1.0, 1000.0));
  std::array<double, 5> times{};
  for (double& time : times) time = batch(calls);
  std::sort(times.begin(), times.end());
  return times[2];
}

}  // namespace bench
