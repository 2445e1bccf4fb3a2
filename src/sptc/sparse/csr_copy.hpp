// A copy, in an executor's memory, of a CSR matrix on the host.
#pragma once

#include <future>

#include <sptc/core/executor.hpp>
#include <sptc/sparse/csr.hpp>

namespace sptc::detail {

/// A matrix whose arrays may still be on their way, the pattern before the values.
struct ArrivingCsr {
  Csr matrix;
  std::shared_future<void> pattern{};
  std::shared_future<void> values{};

  const Pattern& await_pattern() const {
    if (pattern.valid()) pattern.get();
    return matrix.pattern;
  }
  const Csr& await() const {
    await_pattern();
    if (values.valid()) values.get();
    return matrix;
  }
};

class CsrCopy {
 public:
  CsrCopy() = default;
  CsrCopy(const CsrCopy&) = delete;
  CsrCopy& operator=(const CsrCopy&) = delete;
  ~CsrCopy() { settle(); }

  void values_changed() { has_values_ = false; }
  /// Frees the memory, as is needed when the pattern has changed.
  void release();

  /// Starts to upload whatever is out of date, and returns the bytes of that. New values take the
  /// place of the old. The host's arrays must stay as they are until `settle`.
  std::int64_t update(const Executor& executor, const Csr& host);
  const ArrivingCsr& arrays() const { return copy_; }
  void settle() const;

  /// Of values, in its whole life.
  std::int64_t uploads() const { return uploads_; }
  std::int64_t bytes() const { return bytes_; }

 private:
  std::shared_ptr<void> memory_;
  std::int64_t bytes_ = 0;
  std::int64_t uploads_ = 0;
  bool has_values_ = false;
  ArrivingCsr copy_;
};

}  // namespace sptc::detail
