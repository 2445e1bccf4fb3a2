// Launches that recur, as CUDA graphs.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include <sptc/core/space.hpp>

namespace sptc::detail::krylov {

class Replay {
 public:
  /// The body makes the same launches whenever the key is the same, on the instance that it is
  /// given, and does not wait. Once it has run often, they are recorded. Returns whether they were
  /// replayed; on the host they never are.
  bool run(const Space& space, int key, const std::function<void(const Space&)>& body);
  /// For when the same keys come to mean other launches.
  void forget() { recordings_.clear(); }

 private:
  struct Recording {
    int runs = 0;
    std::shared_ptr<void> graph;
  };

  /// CUDA's default stream cannot be recorded, so this has its own.
  std::shared_ptr<void> stream_;
  std::optional<Space> recorder_;
  std::map<int, Recording> recordings_;
};

}  // namespace sptc::detail::krylov
