// A Kokkos tool that makes a chosen kernel of multigrid's set-up run out of memory.
#include <cstdint>
#include <new>
#include <string_view>

extern "C" {

/// It counts down with each such kernel; the one that finds it at zero fails.
int sptc_kernels_before_failure = -1;

void kokkosp_begin_parallel_for(const char* label, std::uint32_t /*device*/,
                                std::uint64_t* /*id*/) {
  for (const std::string_view part :
       {"graph", "roots", "tentative", "ranks", "ghosts", "spgemm", "block::copy"}) {
    if (std::string_view(label).find(part) == std::string_view("sptc::").size() &&
        sptc_kernels_before_failure >= 0 && sptc_kernels_before_failure-- == 0)
      throw std::bad_alloc();
  }
}
}
