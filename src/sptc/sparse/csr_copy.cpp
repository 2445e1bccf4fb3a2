#include <sptc/sparse/csr_copy.hpp>

#include <sptc/core/transfer.hpp>

namespace sptc::detail {
namespace {

template <class Narrow, class Wide>
EitherArray<Narrow, Wide> moved_to(const void* place, const EitherArray<Narrow, Wide>& array) {
  using Array = EitherArray<Narrow, Wide>;
  return array.wide() ? Array(static_cast<const Wide*>(place))
                      : Array(static_cast<const Narrow*>(place));
}

template <class Array>
std::int64_t bytes_of(const Array& array, std::int64_t count) {
  return count * array.element_bytes();
}

std::int64_t in_whole_lines(std::int64_t bytes) {
  return divide_up<std::int64_t>(bytes, 256) * 256;
}

}  // namespace

void CsrCopy::settle() const {
  for (const auto* part : {&copy_.pattern, &copy_.values}) {
    if (part->valid()) part->wait();
  }
}

void CsrCopy::release() {
  settle();
  copy_ = {};
  memory_.reset();
  bytes_ = 0;
  has_values_ = was_written_in_place_ = false;
}

void CsrCopy::allocate(const Executor& executor, const Csr& host) {
  const Pattern& a = host.pattern;
  const std::int64_t before_indices = in_whole_lines(bytes_of(host.values, a.entries));
  const std::int64_t before_offsets =
      before_indices + in_whole_lines(bytes_of(a.indices, a.entries));
  const std::int64_t bytes = before_offsets + bytes_of(a.offsets, a.rows + 1);
  memory_ = executor.allocate(bytes, nullptr);
  bytes_ = bytes;
  const char* start = static_cast<char*>(memory_.get());
  copy_.matrix = {{a.rows, a.columns, a.entries, moved_to(start + before_offsets, a.offsets),
                   moved_to(start + before_indices, a.indices)},
                  moved_to(start, host.values)};
}

std::int64_t CsrCopy::update(const Executor& executor, const Csr& host) {
  if (has_values_) return 0;
  const Pattern& a = host.pattern;
  std::int64_t moved = 0;
  const auto send = [&](const auto& to, const auto& from, std::int64_t count) {
    moved += bytes_of(from, count);
    return start_upload(executor, const_cast<void*>(to.data()), from.data(), bytes_of(from, count),
                        copy_.pattern);
  };
  if (!memory_) {
    allocate(executor, host);
    copy_.pattern = send(copy_.matrix.pattern.offsets, a.offsets, a.rows + 1);
    copy_.pattern = send(copy_.matrix.pattern.indices, a.indices, a.entries);
  }
  copy_.values = send(copy_.matrix.values, host.values, a.entries);
  has_values_ = true;
  ++uploads_;
  return moved;
}

const Csr& CsrCopy::write_in_place(const Executor& executor, const Csr& host) {
  settle();
  if (!memory_) allocate(executor, host);
  has_values_ = was_written_in_place_ = true;
  return copy_.matrix;
}

}  // namespace sptc::detail
