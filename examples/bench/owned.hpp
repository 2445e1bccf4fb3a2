// Destroys a C library's handle at the end of a scope.
#pragma once

#include <memory>

namespace bench {

template <class Handle, class Destroy>
auto owned(Handle* handle, Destroy destroy) {
  return std::unique_ptr<Handle, Destroy>(handle, destroy);
}

}  // namespace bench
