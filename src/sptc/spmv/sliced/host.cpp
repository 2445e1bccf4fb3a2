// Sends the sliced format's kernels to a GPU, or runs them on a CPU.
#include <sptc/mma/dispatch.hpp>
#include <sptc/spmv/sliced/kernel.hpp>
#include <sptc/spmv/sliced/launch.hpp>
#include <sptc/spmv/sliced/writers.hpp>

namespace sptc::detail::sliced {
namespace {

using emulated::LaneLoops;

template <class Work>
void for_items(const Executor& executor, std::uint32_t count, const Work& work) {
  constexpr std::int64_t task = 32;
  executor.for_each(divide_up<std::int64_t>(count, task), [&](std::int64_t number) {
    const auto end = static_cast<std::uint32_t>(smaller<std::int64_t>((number + 1) * task, count));
    for (auto item = static_cast<std::uint32_t>(number * task); item < end; ++item) work(item);
  });
}

}  // namespace

void multiply(const Executor& executor, const Arrays& arrays, const Operands& operands) {
  if (operands.vectors.count > 0)
    return SPTC_KERNEL("spmm::sliced", multiply_slices_by_several)(executor.stream, arrays,
                                                                   operands);
  if (executor.gpu || executor.emulates)
    return SPTC_KERNEL("spmv::sliced", multiply_slices)(executor.stream, arrays, operands);
  emulated::with_types(arrays, [&](auto scalar, auto stored) {
    using Scalar = decltype(scalar);
    const Results<Scalar> results(operands);
    emulated::with_shape(arrays, [&](auto block, auto kind) {
      using Work = emulated::SliceProduct<LaneLoops, Scalar, decltype(stored),
                                          decltype(block)::value, decltype(kind)::value, 1>;
      for_items(executor, arrays.slice_count,
                Work{arrays, static_cast<const Scalar*>(operands.x), results});
    });
    for_items(executor, arrays.long_count, emulated::PieceSums<LaneLoops, Scalar>{arrays, results});
  });
}

void write(const Executor& executor, const Arrays& arrays, const Rows& rows, Part part) {
  if (executor.gpu || executor.emulates)
    return SPTC_KERNEL("spmv::write_slices", write_slices)(executor.stream, arrays, rows, part);
  if (part == Part::columns)
    return for_items(executor, arrays.slice_count, emulated::ColumnWriter<LaneLoops>{arrays, rows});
  emulated::with_shape(arrays, [&](auto block, auto /*kind*/) {
    for_items(executor, arrays.slice_count,
              emulated::ValueWriter<LaneLoops, decltype(block)::value>{arrays, rows});
  });
}

}  // namespace sptc::detail::sliced
