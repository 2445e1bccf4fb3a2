// The GPU's kernel for rows that repeat. Unless values are mirrored, all that it reads from memory
// is x and a row's class.
#include <sptc/spmv/patterns/launch.hpp>

#include <sptc/mma/block.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <class Scalar, bool Mirrored>
struct RepeatsKernel {
  static constexpr int threads = 256;
  static constexpr int blocks = Mirrored ? 4 : 6;
  /// A thread has `count` rows, and the loads for `batch` entries of each in flight.
  static constexpr int count = 2;
  static constexpr int batch = 4;
  /// A little more than the rows that a GPU works on at once.
  static constexpr int lead = 1 << 19;
  static constexpr int tile = threads * count;

  patterns::Repeats a;
  const Scalar* x;
  Results<Scalar> results;

  SPTC_WARP void operator()(std::uint32_t block, void* /*shared*/) const {
    const std::uint32_t first = block * tile + warp::thread();
    Array<Span, count> spans{};
    Array<std::uint32_t, count> classes{};
    SPTC_UNROLL
    for (int r = 0; r < count; ++r) {
      if (first + r * threads < a.rows) classes[r] = a.classes[first + r * threads];
    }
    prefetch(std::int64_t{block} * tile + lead);
    int longest = 0;
    SPTC_UNROLL
    for (int r = 0; r < count; ++r) {
      spans[r] = a.spans[classes[r]];
      longest = larger(longest, spans[r].length);
    }
    const auto* values = static_cast<const Scalar*>(a.values);
    Array<Scalar, count> sums{};
    SPTC_NO_UNROLL
    for (int k = 0; k < longest; k += batch) {
      Array<Array<Scalar, batch>, count> inputs{};
      Array<Array<Scalar, batch>, count> mirrored{};
      SPTC_UNROLL
      for (int r = 0; r < count && Mirrored; ++r) {
        const std::int64_t* places = warp::advance(a.places, spans[r].first + k);
        SPTC_UNROLL
        for (int b = 0; b < batch; ++b) {
          if (k + b < spans[r].length)
            mirrored[r][b] = warp::load(values + (first + r * threads) + places[b]);
        }
      }
      SPTC_UNROLL
      for (int r = 0; r < count; ++r) {
        const std::int32_t* offsets = warp::advance(a.offsets, spans[r].first + k);
        SPTC_UNROLL
        for (int b = 0; b < batch; ++b) {
          if (k + b < spans[r].length)
            inputs[r][b] = warp::load(x + (first + r * threads + warp::load(offsets + b)));
        }
      }
      SPTC_UNROLL
      for (int r = 0; r < count; ++r) {
        SPTC_UNROLL
        for (int b = 0; b < batch; ++b) {
          if (k + b < spans[r].length)
            sums[r] += (Mirrored ? mirrored[r][b]
                                 : warp::load(warp::advance(values, spans[r].first + k) + b)) *
                       inputs[r][b];
        }
      }
    }
    store(first, sums);
  }

  SPTC_WARP void store(std::uint32_t first, const Array<Scalar, count>& sums) const {
    if (results.beta == 0 && !results.updates) {
      SPTC_UNROLL
      for (int r = 0; r < count; ++r) {
        if (first + r * threads < a.rows) results.y[first + r * threads] = results.alpha * sums[r];
      }
      return;
    }
    Array<typename Results<Scalar>::Terms, count> terms{};
    SPTC_UNROLL
    for (int r = 0; r < count; ++r) {
      if (first + r * threads < a.rows) terms[r] = results.terms(first + r * threads);
    }
    SPTC_UNROLL
    for (int r = 0; r < count; ++r) {
      if (first + r * threads < a.rows)
        results.put(first + r * threads, results.complete(terms[r], sums[r]));
    }
  }

  /// What a later block will need first.
  SPTC_WARP void prefetch(std::int64_t row) const {
    const int byte = warp::thread() * 128;
    const int column = byte / sizeof(Scalar);
    if (column < tile && row + column < a.columns) warp::prefetch(x + row + column);
    if (column < tile && row + column < a.rows)
      results.for_each_array([&](const Scalar* array) { warp::prefetch(array + row + column); });
    if (byte < tile * a.classes.bytes && row + tile < a.rows)
      warp::prefetch(static_cast<const char*>(a.classes.data) + row * a.classes.bytes + byte);
  }
};

template <class Scalar, bool Mirrored>
void launch_repeats(void* stream, const patterns::Repeats& matrix, const Operands& operands) {
  using Kernel = RepeatsKernel<Scalar, Mirrored>;
  const auto blocks =
      static_cast<std::uint32_t>(divide_up<std::int64_t>(matrix.rows, Kernel::tile));
  warp::launch_blocks(
      stream, blocks, 0,
      Kernel{matrix, static_cast<const Scalar*>(operands.x), Results<Scalar>(operands)});
}

void multiply_repeats(void* stream, const patterns::Repeats& matrix, const Operands& operands) {
  const bool wide = matrix.scalar_bytes == 8;
  const auto launch = matrix.places != nullptr
                          ? wide ? launch_repeats<double, true> : launch_repeats<float, true>
                      : wide ? launch_repeats<double, false>
                             : launch_repeats<float, false>;
  launch(stream, matrix, operands);
}

}  // namespace sptc::detail::SPTC_BACKEND
