#include <sptc/sparse/source.hpp>

#include <sptc/core/space.hpp>

namespace sptc::detail {

/// Stops early, with too wide a range, once a value has more digits than `most_digits`.
template <class Exec>
void tally_values(const Exec& exec, ValueArray values, std::int64_t count, unsigned most_digits,
                  unsigned* tally) {
  constexpr int batch = is_gpu<Exec> ? 16 : 1024;
  const std::int64_t threads = divide_up<std::int64_t>(count, batch);
  const std::int64_t stride = is_gpu<Exec> ? threads : 1;
  const std::int64_t spacing = is_gpu<Exec> ? 1 : batch;
  for_each(
      exec, "sptc::spmv::value_range", threads, KOKKOS_LAMBDA(std::int64_t thread) {
        if (peek(tally) > most_digits) return;
        std::uint64_t mantissas = std::uint64_t{1} << 52;
        unsigned above = 0;
        unsigned below = 0;
        for (int i = 0; i < batch; ++i) {
          const std::int64_t e = thread * spacing + i * stride;
          const auto bits = bit_cast<std::uint64_t>(e < count ? values[e] : 0.0);
          const unsigned exponent = bits >> 52 & 2047;
          if (bits << 1 == 0 || exponent == 2047) continue;
          mantissas |= bits;
          above = larger(above, exponent + 1);
          below = larger(below, 2047 - exponent);
        }
        raise_to(tally, (mantissas << 22) << 13 != 0 ? 53 : mantissas << 22 != 0 ? 24 : 11);
        raise_to(tally + 1, above);
        raise_to(tally + 2, below);
      });
}

template <class Exec>
std::shared_ptr<Source<Exec>> Source<Exec>::of(Request& request) {
  if (!request.shared) request.shared = std::make_shared<Source>(request);
  return std::static_pointer_cast<Source>(request.shared);
}

template <class Exec>
Source<Exec>::Source(const Request& request)
    : original(request.matrix),
      precision(request.precision),
      emulated(request.emulate),
      several(request.vectors.count > 0 && (is_gpu<Exec> || emulated)),
      several_on_cpu(request.vectors.count > 0 && !is_gpu<Exec>),
      oriented_(orient(std::get<Exec>(request.space), original.pattern, request.transposed)),
      tally_(uninitialized<unsigned>(std::get<Exec>(request.space), "sptc::spmv::tally",
                                     std::size(Tally().items))) {
  request.await_values();
}

template <class Exec>
Rows Source<Exec>::rows(const Csr& matrix) const {
  const bool transposed = oriented_.offsets.bytes() > 0;
  return {transposed ? oriented_.pattern : matrix.pattern, oriented_.origin.array(), matrix.values};
}

template <class Exec>
void Source<Exec>::drop_columns() {
  oriented_.indices = {};
  oriented_.pattern.indices = {};
}

template <class Exec>
Narrowing Source<Exec>::narrowing(const Exec& exec, const Csr* changed, int least_bytes) {
  const Csr& matrix = changed != nullptr ? *changed : original;
  const int scalar_bytes = matrix.values.element_bytes();
  // Shared among several vectors, narrow values would save little.
  if (several) least_bytes = scalar_bytes;
  if (least_bytes < scalar_bytes && (changed != nullptr || !range_)) {
    const bool exact = precision == resolve(Precision::native, scalar_bytes);
    tally_values(exec, matrix.values, matrix.pattern.entries,
                 !exact              ? 53
                 : scalar_bytes == 8 ? 24
                                     : 11,
                 start_tally(exec));
    const Tally tally = read_tally(exec);
    range_ = tally[1] == 0
                 ? ValueRange()
                 : ValueRange{1024 - static_cast<int>(tally[2]), static_cast<int>(tally[1]) - 1024,
                              static_cast<int>(tally[0])};
  }
  return narrowing_for(range_.value_or(ValueRange()), precision, scalar_bytes, least_bytes);
}

template <class Exec>
unsigned* Source<Exec>::start_tally(const Exec& exec) const {
  Kokkos::deep_copy(exec, tally_, 0);
  return tally_.data();
}

template <class Exec>
Tally Source<Exec>::read_tally(const Exec& exec) const {
  Tally tally{};
  Kokkos::deep_copy(exec, Kokkos::View<unsigned*, Kokkos::HostSpace>(tally.items, tally_.size()),
                    tally_);
  exec.fence();
  return tally;
}

template <class Exec>
Executor Source<Exec>::executor(const Exec& exec) const {
  // A small product is all launch, so nothing is spent on what a GPU's kernels do not need.
  if constexpr (is_gpu<Exec>) {
    return {{}, true, 0, exec.cuda_stream()};
  } else {
    Executor executor = executor_of(exec, "sptc::spmv");
    executor.emulates = emulated;
    return executor;
  }
}

template <class Exec>
std::int64_t Source<Exec>::bytes() const {
  return oriented_.offsets.bytes() + oriented_.indices.bytes() + oriented_.origin.bytes();
}

#define SPTC_INSTANTIATE_SOURCE(Exec) template class Source<Exec>;
SPTC_FOR_EACH_SPACE(SPTC_INSTANTIATE_SOURCE)

}  // namespace sptc::detail
