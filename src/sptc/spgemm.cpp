#include <sptc/spgemm.hpp>

#include <stdexcept>

namespace sptc::detail {

SpgemmState& state_of(SpgemmHandle* handle) {
  if (handle == nullptr) throw std::invalid_argument("sptc::spgemm: the handle is null");
  return handle->state_;
}

}  // namespace sptc::detail
