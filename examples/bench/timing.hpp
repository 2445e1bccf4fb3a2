// Times work on the default execution space.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>

namespace bench {

/// The median of five batches of about 5 ms each, after a warm-up.
template <class Work>
double seconds_per_call(const Work& work) {
  const auto batch = [&](int calls) {
    Kokkos::fence();
    const Kokkos::Timer timer;
    for (int call = 0; call < calls; ++call) work();
    Kokkos::fence();
    return timer.seconds() / calls;
  };
  batch(1);
  const int calls = static_cast<int>(std::clamp(5e-3 / batch(1), 1.0, 1000.0));
  std::array<double, 5> times{};
  for (double& time : times) time = batch(calls);
  std::sort(times.begin(), times.end());
  return times[2];
}

}  // namespace bench
