// Adds up the pieces of split windows, always in the same order.
#include <sptc/spmm/access.hpp>
#include <sptc/spmm/launch.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// A warp for each run of eight columns of a row; its quarters take the pieces in turn.
template <class Scalar, class Sum>
struct SumOfPieces {
  static constexpr int threads = 256;
  static constexpr int blocks = 4;
  static constexpr int run = 8;

  spmm::Schedule schedule;
  spmm::Panel panel;
  std::uint32_t runs;
  /// The logarithm of the lanes that share one sum.
  int team_bits;

  SPTC_WARP void operator()(std::uint32_t block, void* /*shared*/) const {
    const std::uint64_t thread = std::uint64_t{block} * threads + warp::thread();
    const auto group = static_cast<std::uint32_t>(thread / run >> team_bits);
    const int member = static_cast<int>(thread / run) & ((1 << team_bits) - 1);
    const int column = static_cast<int>(group % runs * run + thread % run);
    const int row = static_cast<int>(group / runs % schedule.height);
    const std::uint32_t number = group / runs / schedule.height;
    const bool wanted = number < schedule.split_count && column < panel.columns;
    spmm::Split split{};
    if (wanted) split = schedule.splits[number];
    if (row >= schedule.rows - split.row) split.pieces = 0;
    const std::int64_t stride = std::int64_t{schedule.height} * panel.pitch;
    const Sum* sums = static_cast<const Sum*>(panel.partial_sums) + split.first_piece * stride +
                      (row * panel.pitch + column);
    Sum sum = 0;
    for (int p = member; p < split.pieces; p += 1 << team_bits) sum += sums[p * stride];
    for (int b = 0; b < team_bits; ++b) sum += warp::shuffle(sum, warp::lane() ^ run << b);
    if (wanted && member == 0)
      RowWriter<Scalar, Sum>(panel, schedule, split.row, -1, row)
          .write_run(column, Array<Sum, 1>{sum});
  }
};

template <class Scalar, class Sum>
void launch_sums(void* stream, const spmm::Schedule& schedule, const spmm::Panel& panel) {
  using Kernel = SumOfPieces<Scalar, Sum>;
  const std::uint32_t runs = divide_up(panel.columns, Kernel::run);
  const std::int64_t sums =
      std::int64_t{schedule.split_count} * schedule.height * runs * Kernel::run;
  const int team_bits = schedule.pieces > std::int64_t{8} * schedule.split_count ? 2 : 0;
  warp::launch_blocks(
      stream,
      static_cast<std::uint32_t>(divide_up<std::int64_t>(sums << team_bits, Kernel::threads)), 0,
      Kernel{schedule, panel, runs, team_bits});
}

void add_pieces(void* stream, int sum_bytes, const spmm::Schedule& schedule,
                const spmm::Panel& panel) {
  if (schedule.split_count == 0) return;
  if (panel.scalar_bytes == 8) {
    (sum_bytes == 8 ? launch_sums<double, double> : launch_sums<double, float>)(stream, schedule,
                                                                                panel);
  } else {
    (sum_bytes == 8 ? launch_sums<float, double> : launch_sums<float, float>)(stream, schedule,
                                                                              panel);
  }
}

}  // namespace sptc::detail::SPTC_BACKEND
