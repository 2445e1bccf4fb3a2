// A block is one warpgroup, and takes one segment. Asynchronous copies bring each tile's rows of x
// and its stored registers into a ring of stages, several tiles ahead of the product; the headers
// come twice as far ahead. One sparse instruction then multiplies a tile with the whole panel.
#include <sptc/mma/warpgroup.hpp>
#include <sptc/spmm/access.hpp>
#include <sptc/spmm/clustered/format.hpp>

namespace sptc::detail::SPTC_BACKEND {
namespace {

using spmm::clustered::Header;

template <class Input, int N>
struct ClusterProduct {
  static constexpr int threads = mma::warpgroup_size;
  static constexpr int blocks = N == 32 ? 9 : N == 64 ? 6 : 4;
  /// The tiles that are in flight.
  static constexpr int ahead = N == 128 ? 4 : 3;
  static constexpr int stages = ahead + 1;
  static constexpr int header_stages = 2 * stages;
  using Rows = mma::SharedRows<N>;

  struct Shared {
    Array<Rows, stages> x;
    Array<Array<std::uint32_t, spmm::clustered::run_registers * threads>, stages> registers;
    Array<Header, header_stages> headers;
  };
  static constexpr int shared_bytes = sizeof(Shared) + mma::shared_rows_alignment;

  spmm::Tiles a;
  spmm::Panel panel;

  SPTC_WARP void operator()(std::uint32_t block, void* memory) const {
    Shared& shared = *static_cast<Shared*>(warp::aligned_for_rows(memory));
    const spmm::Segment segment = warp::load(a.schedule.segments + block);
    const auto count = static_cast<int>(segment.count);
    const Run* headers = reinterpret_cast<const Run*>(a.words) + segment.first * header_runs;
    SPTC_UNROLL
    for (int first = 0; first < 2 * ahead * header_runs; first += threads) {
      if (const int i = first + warp::thread(); i < smaller(count, 2 * ahead) * header_runs)
        warp::copy_or_clear(reinterpret_cast<Run*>(&shared.headers) + i, headers + i);
    }
    warp::commit_copies();
    // Read now, since at the end nothing would hide the wait.
    const int own_row = static_cast<int>(member() * 16 + thread() % 16);
    const RowTarget target = target_at(
        panel, a.schedule, segment.row + smaller(own_row, a.schedule.rows - 1 - segment.row));
    const Sums sums = add_tiles(shared, headers, count);
    if (panel.scalar_bytes == 8) return write<double>(segment, target, sums);
    write<float>(segment, target, sums);
  }

 private:
  using Shape = mma::Sparse<Input, 32>;
  using Sums = mma::WarpgroupSums<N / 8>;
  using Run = Array<std::uint32_t, spmm::clustered::run_registers>;
  static constexpr int header_runs = sizeof(Header) / sizeof(Run);

  static SPTC_WARP unsigned thread() { return warp::thread(); }
  /// The warp's number.
  static SPTC_WARP unsigned member() { return thread() / mma::warp_size; }

  /// What a thread copies of every tile.
  class Fetcher {
   public:
    /// Beyond the panel, any columns of x will do, since their sums are dropped.
    SPTC_WARP Fetcher(const spmm::Tiles& tiles, const spmm::Panel& p)
        : x_(warp::advance(static_cast<const Run*>(p.x),
                           8 * chunk() < static_cast<unsigned>(p.columns) ? chunk() : 0)),
          values_(warp::advance(static_cast<const Run*>(tiles.values), thread())),
          row_bytes_(p.row_bytes) {}

    SPTC_WARP void operator()(Shared& shared, const Header& header, int stage) const {
      const unsigned first = thread() / Rows::chunks * own_rows;
      const auto columns = warp::read<Array<std::int32_t, own_rows>>(&header.columns[first]);
      const auto extent = warp::read<spmm::clustered::Extent>(&header.extent);
      SPTC_UNROLL
      for (int i = 0; i < own_rows; ++i) {
        warp::copy_or_clear(
            shared.x[stage].bytes.items + Rows::offset(first + i, chunk()),
            warp::advance(reinterpret_cast<const char*>(x_), columns[i], row_bytes_),
            columns[i] >= 0);
      }
      const Run* values = warp::advance(values_, extent.first);
      if (thread() < extent.runs)
        warp::copy_or_clear(reinterpret_cast<Run*>(&shared.registers[stage]) + thread(), values);
    }

   private:
    static constexpr int own_rows = Rows::rows * Rows::chunks / threads;
    static SPTC_WARP unsigned chunk() { return thread() % Rows::chunks; }

    const Run* x_;
    const Run* values_;
    std::uint32_t row_bytes_;
  };

  /// The first headers are on their way.
  SPTC_WARP Sums add_tiles(Shared& shared, const Run* headers, int count) const {
    const Fetcher fetch(a, panel);
    warp::await_copies<0>();
    warp::sync_block();
    SPTC_UNROLL
    for (int tile = 0; tile < ahead; ++tile) {
      if (tile < count) fetch(shared, shared.headers[tile], tile);
      warp::commit_copies();
    }
    // The last threads, which have the fewest registers to copy, take the later headers.
    const unsigned header_run = threads - 1 - thread();
    const int own_headers = header_run < header_runs ? count - 2 * ahead : 0;
    Sums sums{};
    SPTC_NO_UNROLL
    for (int done = 0;; done += header_stages) {
      const Run* later = warp::advance(headers, (done + 2 * ahead) * header_runs + header_run);
      SPTC_UNROLL
      for (int i = 0; i < header_stages; ++i) {
        if (done + i >= count) return sums;
        warp::await_copies<ahead - 1>();
        warp::publish();
        warp::sync_block();
        const Header& header = shared.headers[i];
        const typename Shape::A operand = expand(header, shared.registers[i % stages].items);
        const std::uint32_t metadata =
            header.metadata[member()][thread() % 32 / 4 * 2 + thread() % 2];
        if (done + i + ahead < count)
          fetch(shared, shared.headers[(i + ahead) % header_stages], (i + ahead) % stages);
        if (done + i < own_headers) {
          Header& free = shared.headers[(i + 2 * ahead) % header_stages];
          warp::copy_or_clear(reinterpret_cast<Run*>(&free) + header_run, later + i * header_runs);
        }
        warp::commit_copies();
        warp::begin_products(sums);
        warp::multiply(Shape{}, sums, operand, shared.x[i % stages], metadata);
        warp::end_products(sums);
      }
    }
  }

  /// A lane finds its stored registers by counting the bits before its own. Every lane reads, which
  /// is cheaper than a branch.
  static SPTC_WARP typename Shape::A expand(const Header& header, const std::uint32_t* stored) {
    const std::uint32_t own = 1U << warp::lane();
    const auto lanes = warp::read<Run>(&header.lanes[member()]);
    std::uint32_t before = header.before[member()];
    typename Shape::A operand{};
    SPTC_UNROLL
    for (int r = 0; r < 4; ++r) {
      const std::uint32_t next = stored[before + warp::count_bits(lanes[r] & (own - 1))];
      operand[r] = warp::select((lanes[r] & own) != 0, next, 0U);
      before += warp::count_bits(lanes[r]);
    }
    return operand;
  }

  /// Lane r of each half of a warp has the target of the warp's row r.
  template <class Scalar>
  SPTC_WARP void write(const spmm::Segment& segment, const RowTarget& targets,
                       const Sums& sums) const {
    SPTC_UNROLL
    for (int half = 0; half < 2; ++half) {
      const int row = warp::lane() / 4 + 8 * half;
      const RowTarget target{warp::shuffle(targets.row, row), warp::shuffle(targets.excess, row)};
      Array<Array<float, 2>, N / 8> pairs{};
      SPTC_UNROLL
      for (int p = 0; p < N / 8; ++p)
        pairs[p] = {sums[4 * p + 2 * half], sums[4 * p + 2 * half + 1]};
      RowWriter<Scalar, float>(panel, a.schedule, segment.row, segment.piece,
                               static_cast<int>(member()) * 16 + row, &target)
          .write_pairs(warp::lane() % 4 * 2, pairs);
    }
  }
};

template <class Input, int N>
void launch_width(void* stream, const spmm::Tiles& a, const spmm::Panel& panel) {
  if constexpr (warp::has_warpgroups) {
    using Kernel = ClusterProduct<Input, N>;
    warp::resident_blocks<Kernel>(Kernel::shared_bytes);
    warp::launch_blocks(stream, a.schedule.tasks, Kernel::shared_bytes, Kernel{a, panel});
  }
}

template <class Input>
void launch_input(void* stream, const spmm::Tiles& a, const spmm::Panel& panel) {
  if (panel.columns <= 32) return launch_width<Input, 32>(stream, a, panel);
  if (panel.columns <= 64) return launch_width<Input, 64>(stream, a, panel);
  launch_width<Input, 128>(stream, a, panel);
}

}  // namespace

bool has_clustered_kernels() { return warp::has_warpgroups; }

void multiply_clustered(void* stream, Precision precision, const spmm::Tiles& a,
                        const spmm::Panel& panel) {
  (precision == Precision::bf16 ? launch_input<mma::Bf16> : launch_input<mma::F16>)(stream, a,
                                                                                    panel);
}

}  // namespace sptc::detail::SPTC_BACKEND
