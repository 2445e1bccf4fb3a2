// The GPU's kernels for rows that repeat. Unless values are mirrored, all that they read from
// memory is x and a row's class.
#include <sptc/spmv/patterns/launch.hpp>

#include <sptc/mma/block.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// A thread has `Count` rows, `Spacing` apart.
template <class Scalar, int Threads, int Count, int Spacing>
struct RowsOfAThread {
  /// A little more than the rows that a GPU works on at once.
  static constexpr int lead = 1 << 19;
  static constexpr int tile = Threads * Count;
  /// The blocks whose rows interleave.
  static constexpr int partners = Spacing / Threads;

  patterns::RowTable a;
  const Scalar* x;
  Results<Scalar> results;
  double* dot_parts;

  static SPTC_WARP std::uint32_t first_row(std::uint32_t block) {
    return block / partners * (Spacing * Count) + block % partners * Threads + warp::thread();
  }

  SPTC_WARP bool has_all(std::uint32_t first) const {
    return first + (Count - 1) * Spacing < a.rows;
  }

  template <class To, class From>
  static SPTC_WARP void read(Array<To, Count>& to, const From* first) {
    SPTC_UNROLL
    for (int r = 0; r < Count; ++r) to[r] = first[r * Spacing];
  }

  /// Beyond the matrix they are empty.
  SPTC_WARP Array<std::uint32_t, Count> read_classes(std::uint32_t block) const {
    const std::uint32_t first = first_row(block);
    Array<std::uint32_t, Count> classes{};
    if (!has_all(first)) {
      SPTC_UNROLL
      for (int r = 0; r < Count; ++r) {
        if (first + r * Spacing < a.rows) classes[r] = a.classes[first + r * Spacing];
      }
    } else if (a.classes.bytes == 1) {
      read(classes, static_cast<const std::uint8_t*>(a.classes.data) + first);
    } else if (a.classes.bytes == 2) {
      read(classes, static_cast<const std::uint16_t*>(a.classes.data) + first);
    } else {
      read(classes, static_cast<const std::uint32_t*>(a.classes.data) + first);
    }
    prefetch(std::int64_t{block} * tile + lead);
    return classes;
  }

  SPTC_WARP void store(std::uint32_t first, const Array<Scalar, Count>& sums) const {
    if (!has_all(first)) {
      SPTC_UNROLL
      for (int r = 0; r < Count; ++r) {
        if (first + r * Spacing < a.rows) results.store(first + r * Spacing, sums[r]);
      }
    } else if (results.beta == 0 && !results.updates) {
      SPTC_UNROLL
      for (int r = 0; r < Count; ++r) (results.y + first)[r * Spacing] = results.alpha * sums[r];
    } else {
      update(first, sums);
    }
  }

  SPTC_WARP void leave_dot_part(std::uint32_t block, const Array<Scalar, Count>& sums) const {
    const std::uint32_t first = first_row(block);
    double part = 0;
    SPTC_UNROLL
    for (int r = 0; r < Count; ++r) {
      if (first + r * Spacing < a.rows) part += sums[r] * warp::load(x + first + r * Spacing);
    }
    SPTC_UNROLL
    for (int bit = 1; bit < mma::warp_size; bit *= 2)
      part += warp::shuffle(part, warp::lane() ^ bit);
    if (warp::lane() == 0) dot_parts[(block * Threads + warp::thread()) / mma::warp_size] = part;
  }

  /// With the loads of all rows in flight together.
  SPTC_WARP void update(std::int64_t first, const Array<Scalar, Count>& sums) const {
    Array<Scalar, Count> addend{};
    Array<Scalar, Count> weights{};
    Array<Scalar, Count> current{};
    Array<Scalar, Count> previous{};
    SPTC_UNROLL
    for (int r = 0; r < Count; ++r) weights[r] = 1;
    if (results.beta != 0) read(addend, results.addend + first);
    if (results.weights != nullptr) read(weights, results.weights + first);
    if (results.current != nullptr) read(current, results.current + first);
    if (results.previous != nullptr) read(previous, results.previous + first);
    SPTC_UNROLL
    for (int r = 0; r < Count; ++r)
      results.put(first + r * Spacing,
                  results.complete({addend[r], weights[r], current[r], previous[r]}, sums[r]));
  }

  /// What a later block will need first.
  SPTC_WARP void prefetch(std::int64_t row) const {
    const int byte = warp::thread() * 128;
    const int column = byte / sizeof(Scalar);
    if (column >= tile) return;
    if (row + column < a.columns) warp::prefetch(x + row + column);
    if (row + column < a.rows)
      results.for_each_array([&](const Scalar* array) { warp::prefetch(array + row + column); });
    if (byte < tile * a.classes.bytes && row + tile < a.rows)
      warp::prefetch(static_cast<const char*>(a.classes.data) + row * a.classes.bytes + byte);
  }
};

/// Each row reads the table for itself.
template <class Scalar, bool Mirrored>
struct SingleRows {
  static constexpr int threads = 256;
  static constexpr int blocks = Mirrored ? 4 : 6;
  static constexpr int count = 2;
  using Own = RowsOfAThread<Scalar, threads, count, threads>;
  /// The loads for so many entries of each row are in flight together.
  static constexpr int batch = 4;

  Own own;

  SPTC_WARP void operator()(std::uint32_t block, void* /*shared*/) const {
    const patterns::RowTable& a = own.a;
    const std::uint32_t first = Own::first_row(block);
    const auto classes = own.read_classes(block);
    Array<Span, count> spans{};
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
            inputs[r][b] = warp::load(own.x + (first + r * threads + warp::load(offsets + b)));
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
    own.store(first, sums);
    if (own.dot_parts != nullptr) own.leave_dot_part(block, sums);
  }
};

/// All of a thread's rows are summed as if they had the commonest class among them, so that they
/// share the loads from the table, and their addresses. Those of another class are then done again.
template <class Scalar>
struct SharedRows {
  static constexpr int threads = 160;
  static constexpr int blocks = sizeof(Scalar) == 8 ? 6 : 8;
  static constexpr int count = patterns::shared_rows;
  static constexpr int spacing = patterns::shared_spacing;
  using Own = RowsOfAThread<Scalar, threads, count, spacing>;

  Own own;

  SPTC_WARP void operator()(std::uint32_t block, void* /*shared*/) const {
    const std::uint32_t first = Own::first_row(block);
    const auto classes = own.read_classes(block);
    const std::uint32_t common = classes[1] == classes[2] ? classes[1] : classes[0];
    Walk<count> all(own, first);
    all.add_class(common);
    unsigned left = 0;
    SPTC_UNROLL
    for (int r = 0; r < count; ++r) left |= classes[r] != common || all.strayed() ? 1U << r : 0;
    SPTC_NO_UNROLL
    for (; left != 0; left &= left - 1) {
      const int next = warp::lowest_bit(left);
      std::uint32_t its_class = 0;
      SPTC_UNROLL
      for (int r = 0; r < count; ++r) its_class = r == next ? classes[r] : its_class;
      Walk<1> one(own, first + next * spacing);
      one.add_class(its_class);
      SPTC_UNROLL
      for (int r = 0; r < count; ++r) all.sums[r] = r == next ? one.sums[0] : all.sums[r];
    }
    own.store(first, all.sums);
    if (own.dot_parts != nullptr) own.leave_dot_part(block, all.sums);
  }

  /// Through one class's entries, for so many rows.
  template <int Rows>
  struct Walk {
    const Own& own;
    std::uint32_t row;
    /// Rows of another class may be led beyond x; then all read elsewhere, and are of no use.
    std::uint32_t limit;
    std::uint32_t farthest = 0;
    Array<Scalar, Rows> sums{};

    SPTC_WARP Walk(const Own& rows, std::uint32_t first)
        : own(rows),
          row(first),
          limit(static_cast<std::uint32_t>(rows.a.columns) - 1 - (Rows - 1) * spacing) {}

    SPTC_WARP bool strayed() const { return farthest > limit; }

    SPTC_WARP void add_class(std::uint32_t number) {
      Span span = own.a.spans[number];
      SPTC_NO_UNROLL
      for (; span.length >= 4; span.first += 4, span.length -= 4) add<4>(span.first);
      if (span.length == 3) return add<3>(span.first);
      if (span.length == 2) return add<2>(span.first);
      if (span.length == 1) add<1>(span.first);
    }

    template <int Entries>
    SPTC_WARP void add(std::uint32_t first) {
      const std::int32_t* offsets = warp::advance(own.a.offsets, first);
      const Scalar* values = warp::advance(static_cast<const Scalar*>(own.a.values), first);
      Array<Array<Scalar, Rows>, Entries> inputs{};
      SPTC_UNROLL
      for (int e = 0; e < Entries; ++e) {
        const std::uint32_t column = row + warp::load(offsets + e);
        farthest = larger(farthest, column);
        const Scalar* x = warp::advance(own.x, Rows > 1 ? smaller(column, limit) : column);
        SPTC_UNROLL
        for (int r = 0; r < Rows; ++r) inputs[e][r] = warp::load(x + r * spacing);
      }
      SPTC_UNROLL
      for (int e = 0; e < Entries; ++e) {
        const Scalar value = warp::load(values + e);
        SPTC_UNROLL
        for (int r = 0; r < Rows; ++r) sums[r] += value * inputs[e][r];
      }
    }
  };
};

template <class Kernel, class Scalar>
void launch_rows(void* stream, const patterns::RowTable& matrix, const Operands& operands) {
  using Own = typename Kernel::Own;
  const auto groups =
      static_cast<std::uint32_t>(divide_up<std::int64_t>(matrix.rows, Own::tile * Own::partners));
  warp::launch_blocks(stream, groups * Own::partners, 0,
                      Kernel{{matrix, static_cast<const Scalar*>(operands.x),
                              Results<Scalar>(operands), operands.dot_parts}});
}

template <class Scalar>
void launch_patterns(void* stream, const patterns::RowTable& matrix, const Operands& operands) {
  const auto launch = matrix.places != nullptr ? launch_rows<SingleRows<Scalar, true>, Scalar>
                      : matrix.shares          ? launch_rows<SharedRows<Scalar>, Scalar>
                                               : launch_rows<SingleRows<Scalar, false>, Scalar>;
  launch(stream, matrix, operands);
}

void multiply_patterns(void* stream, const patterns::RowTable& matrix, const Operands& operands) {
  (matrix.scalar_bytes == 8 ? launch_patterns<double> : launch_patterns<float>)(stream, matrix,
                                                                                operands);
}

}  // namespace sptc::detail::SPTC_BACKEND
