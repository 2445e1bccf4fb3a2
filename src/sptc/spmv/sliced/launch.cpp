// Spreads slices over a GPU.
#include <sptc/spmv/sliced/launch.hpp>

#include <sptc/mma/warp_each.hpp>
#include <sptc/spmv/sliced/kernel.hpp>
#include <sptc/spmv/sliced/writers.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// Each multiprocessor keeps to one stretch of the matrix, so that x stays in its L1.
template <class Work>
struct Stretches {
  static constexpr int block_warps = 32;
  static constexpr int blocks = 1;

  Work work;

  SPTC_WARP void operator()(std::uint32_t first, int count) const {
    const std::uint32_t end = warp::load(work.a.parts + first + count);
    for (std::uint32_t s = warp::load(work.a.parts + first); s < end; ++s) work(s);
  }
};

/// Each multiprocessor gathers the hot part of x once, and its warps then draw parts.
template <class Work, class Scalar>
struct WithHotColumns {
  static constexpr int threads = 1024;
  static constexpr int blocks = 1;
  static constexpr std::uint32_t share = 2;
  static constexpr std::uint32_t run = 32;

  Work work;
  std::uint32_t all_blocks;

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    const sliced::Arrays& a = work.a;
    auto* hot = static_cast<Scalar*>(shared);
    for (int i = warp::thread(); i < a.hot_count; i += threads)
      hot[i] = warp::load(work.x + warp::load(a.hot + i));
    auto* next = reinterpret_cast<std::uint32_t*>(hot + a.hot_count);
    if (warp::thread() == 0) *next = 0;
    warp::sync_block();
    // Runs of parts go to the blocks in turn, so that all get alike shares of every kind of row.
    while (true) {
      const std::uint32_t drawn = warp::shuffle(warp::lane() == 0 ? warp::draw(next, share) : 0, 0);
      const std::uint32_t p = (drawn / run * all_blocks + block) * run + drawn % run;
      if (p >= a.slice_count) return;
      const std::uint32_t end = warp::load(a.parts + smaller(p + share, a.slice_count));
      for (std::uint32_t s = warp::load(a.parts + p); s < end; ++s) work(s, hot);
    }
  }
};

/// Saves a small matrix the second launch. The kernels of large ones have no registers to spare.
template <class Work, class Scalar>
struct WithPieceSums {
  Work work;

  SPTC_WARP void operator()(std::uint32_t number) const {
    const sliced::Arrays& a = work.a;
    const sliced::Slice slice = warp::load(a.slices + number);
    work(number);
    if (!slice.piece) return;
    const sliced::Piece piece = a.pieces[number];
    const std::uint32_t first = number - piece.before;
    if (!LaneThreads::arrives_last(a.arrivals + first, piece.count)) return;
    const Scalar* partial = static_cast<const Scalar*>(a.partial_sums) + first;
    const Scalar sum = sum_of_pieces<LaneThreads, Scalar>(
        piece.count, [&](std::int64_t p) { return warp::poll(partial + p); });
    if (warp::lane() == 0) work.results.store(slice.node, sum);
  }
};

template <class Scalar, class Stored, int Block, sliced::Columns Kind, int Batch>
auto product_of(const sliced::Arrays& a, const Operands& operands) {
  return SliceProduct<LaneThreads, Scalar, Stored, Block, Kind, Batch>{
      a, static_cast<const Scalar*>(operands.x), Results<Scalar>(operands)};
}

/// Batches and warps are as many as the registers allow.
template <class Scalar, class Stored, int Block, sliced::Columns Kind>
void launch_product(void* stream, const sliced::Arrays& a, const Operands& operands) {
  const auto work = product_of < Scalar, Stored, Block, Kind,
             Block == 1   ? 8
             : Block == 2 ? 2
                          : 1 > (a, operands);
  using Work = std::decay_t<decltype(work)>;
  if constexpr (Kind == sliced::Columns::hot) {
    using Kernel = WithHotColumns<Work, Scalar>;
    const int bytes = (a.hot_count + 1) * static_cast<int>(sizeof(Scalar));
    const auto blocks = static_cast<std::uint32_t>(warp::resident_blocks<Kernel>(bytes));
    warp::launch_blocks(stream, blocks, bytes, Kernel{work, blocks});
  } else if constexpr (Kind == sliced::Columns::tabled) {
    launch_each<40>(stream, a.slice_count, work);
  } else {
    if constexpr (Block == 1) {
      if (a.in_stretches) return warp::launch(stream, a.slice_count, 2, Stretches<Work>{work});
      if (a.short_rows)
        return launch_each<48>(stream, a.slice_count,
                               product_of<Scalar, Stored, 1, Kind, 4>(a, operands));
    }
    launch_each<Block <= 3 ? 32 : 16>(stream, a.slice_count, work);
  }
}

template <class Scalar, class Stored>
void launch_with_piece_sums(void* stream, const sliced::Arrays& a, const Operands& operands) {
  const auto work = product_of<Scalar, Stored, 1, sliced::Columns::stored, 8>(a, operands);
  launch_each<32>(stream, a.slice_count, WithPieceSums<std::decay_t<decltype(work)>, Scalar>{work});
}

void multiply_slices(void* stream, const sliced::Arrays& arrays, const Operands& operands) {
  with_types(arrays, [&](auto scalar, auto stored) {
    using Scalar = decltype(scalar);
    using Stored = decltype(stored);
    if (arrays.long_count > 0 && arrays.arrivals != nullptr)
      return launch_with_piece_sums<Scalar, Stored>(stream, arrays, operands);
    if (arrays.hot_count > 0) {
      launch_product<Scalar, Stored, 1, sliced::Columns::hot>(stream, arrays, operands);
    } else {
      with_shape(arrays, [&](auto block, auto kind) {
        launch_product<Scalar, Stored, decltype(block)::value, decltype(kind)::value>(
            stream, arrays, operands);
      });
    }
    launch_each(stream, arrays.long_count,
                PieceSums<LaneThreads, Scalar>{arrays, Results<Scalar>(operands)});
  });
}

void write_slices(void* stream, const sliced::Arrays& arrays, const Rows& rows, sliced::Part part) {
  if (part == sliced::Part::columns)
    return launch_each(stream, arrays.slice_count, ColumnWriter<LaneThreads>{arrays, rows});
  with_shape(arrays, [&](auto block, auto /*kind*/) {
    constexpr int size = decltype(block)::value;
    launch_each<size <= 3 ? 32 : 16>(stream, arrays.slice_count,
                                     ValueWriter<LaneThreads, size>{arrays, rows});
  });
}

}  // namespace sptc::detail::SPTC_BACKEND
