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
  has_values_ = false;
}

std::int64_t CsrCopy::update(const Executor& executor, const Csr& host) {
  if (has_values_) return 0;
  const Pattern& a = host.pattern;
  const std::int64_t value_bytes = a.entries * host.values.element_bytes();
  std::int64_t moved = value_bytes;
  if (!memory_) {
    const std::int64_t index_bytes = a.entries * a.indices.element_bytes();
    const std::int64_t offset_bytes = (a.rows + 1) * a.offsets.element_bytes();
    const std::int64_t before_offsets = in_whole_lines(value_bytes) + in_whole_lines(index_bytes);
    memory_ = executor.allocate(before_offsets + offset_bytes, nullptr);
    bytes_ = before_offsets + offset_bytes;
    char* indices = static_cast<char*>(memory_.get()) + in_whole_lines(value_bytes);
    char* offsets = static_cast<char*>(memory_.get()) + before_offsets;
    copy_.matrix = {
        {a.rows, a.columns, a.entries, moved_to(offsets, a.offsets), moved_to(indices, a.indices)},
        moved_to(memory_.get(), host.values)};
    copy_.pattern = start_upload(executor, offsets, a.offsets.data(), offset_bytes, {});
    copy_.pattern = start_upload(executor, indices, a.indices.data(), index_bytes, copy_.pattern);
    moved += index_bytes + offset_bytes;
  }
  copy_.values =
      start_upload(executor, memory_.get(), host.values.data(), value_bytes, copy_.pattern);
  has_values_ = true;
  ++uploads_;
  return moved;
}

}  // namespace sptc::detail
