// What MPI can tell of a Cartesian communicator's grid, and of itself.
#pragma once

#include <mpi.h>

#include <sstream>
#include <stdexcept>

#include <sptc/halo/routes.hpp>

namespace sptc::detail::halo {

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  std::ostringstream message;
  ((message << "sptc halo: ") << ... << parts);
  throw std::invalid_argument(message.str());
}

/// Throws std::runtime_error with MPI's text, if the communicator's handler let an error return.
void require_mpi(int status);

struct Cartesian {
  /// Collective. If any rank's arguments are wrong, all ranks throw.
  Cartesian(MPI_Comm comm, const std::vector<int>& points, const std::vector<int>& widths,
            bool corners);

  int dimensions = 0;
  Point depth{};
  Partition partition;
  int part = 0;
  std::vector<int> ranks;  ///< of each part
};

bool mpi_is_gpu_aware();

}  // namespace sptc::detail::halo
