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
  /// For a matrix that was computed in the executor's memory, and then copied to the host. The
  /// caller writes all three arrays, and no upload is needed.
  const Csr& write_in_place(const Executor& executor, const Csr& host);
  const ArrivingCsr& arrays() const { return copy_; }
  void settle() const;

  bool is_current() const { return has_values_; }
  bool was_written_in_place() const { return was_written_in_place_; }
  /// Of values, in its whole life.
  std::int64_t uploads() const { return uploads_; }
  std::int64_t bytes() const { return bytes_; }

 private:
  void allocate(const Executor& executor, const Csr& host);

  std::shared_ptr<void> memory_;
  std::int64_t bytes_ = 0;
  std::int64_t uploads_ = 0;
  bool has_values_ = false;
  bool was_written_in_place_ = false;
  ArrivingCsr copy_;
};

}  // namespace sptc::detail
