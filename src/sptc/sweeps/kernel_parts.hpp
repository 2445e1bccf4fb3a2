// What the kernels of sweeps share.
#pragma once

#include <sptc/mma/handoff.hpp>
#include <sptc/sweeps/launch.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// For all the threads of a block, through the first shared word.
SPTC_WARP std::uint32_t ticket_of_block(std::uint32_t* counter, void* shared) {
  auto* word = static_cast<std::uint32_t*>(shared);
  if (warp::thread() == 0) *word = warp::draw_ticket(counter);
  warp::sync_block();
  return *word;
}

/// Calls `body` with a value of the type in which they are stored.
template <class Body>
void with_stored_type(const sweeps::Values& values, const Body& body) {
  if (values.bytes == 1) return body(std::uint8_t{});
  return values.bytes == 4 ? body(float{}) : body(double{});
}

}  // namespace sptc::detail::SPTC_BACKEND
