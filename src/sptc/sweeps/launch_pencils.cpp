// The sweep over a grid.
#include <sptc/sweeps/kernel_parts.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// A step is a barrier and a few reads of shared memory. All else happens between chunks of steps,
/// for which four neighbouring threads move the four numbers of one line.
template <class Stored, int Threads>
struct PencilKernel {
  static constexpr int threads = Threads;
  static constexpr int blocks = 512 / Threads;
  static constexpr int chunk = sweeps::steps_of_chunk;
  static constexpr int ghosts = sweeps::ghosts_of_thread(Threads);
  static constexpr int b_pitch = Threads + 4;
  /// The steps by which L2 is asked for data before it is copied.
  static constexpr int lead = 4 * chunk;
  static constexpr int batch = 4;

  sweeps::PencilSubstitution task;
  /// For each term, its lag and how far back it lies within a step of the ring.
  Array<int, sweeps::Pencils::most_terms> lags;
  Array<int, sweeps::Pencils::most_terms> backs;

  /// A line, and its place within a step of the ring.
  struct Track {
    sweeps::Line line;
    int place;
  };

  struct Block {
    sweeps::Unknowns unknowns;
    int pencil;
    double* ring;
    int ring_pitch;
    int ring_mask;
    double* b;
    Stored* values;
    Track own;
    Array<Track, chunk> moved;
    Array<Track, ghosts> fetched;

    SPTC_WARP double& result(int step, int place) const {
      return ring[(step & ring_mask) * ring_pitch + place];
    }
  };

  SPTC_WARP Track track(int pencil, int u, int v) const {
    const sweeps::Pencils& grid = task.grid;
    return {grid.line(pencil, u, v),
            (v + grid.ghost_height) * grid.ring_width() + u + grid.ghost_width};
  }

  /// Negative if the line has none at that step.
  SPTC_WARP int row_at(const Track& on, int step) const {
    const int along = step - on.line.first_step;
    return static_cast<unsigned>(along) < static_cast<unsigned>(task.grid.length)
               ? task.grid.row_of(on.line.first_turn + along)
               : -1;
  }

  SPTC_WARP Block start(std::uint32_t block, void* shared) const {
    const sweeps::Pencils& grid = task.grid;
    Block at{};
    at.unknowns = task.unknowns.for_block(block);
    at.pencil = static_cast<int>(ticket_of_block(at.unknowns.ticket, shared));
    at.ring = static_cast<double*>(shared) + 2;
    at.ring_pitch = grid.ring_pitch();
    at.ring_mask = grid.ring_steps() - 1;
    at.b = at.ring + grid.ring_steps() * at.ring_pitch;
    at.values = reinterpret_cast<Stored*>(at.b + 2 * chunk * b_pitch);
    at.own = track(at.pencil, warp::thread() % grid.width, warp::thread() / grid.width);
    SPTC_UNROLL
    for (int k = 0; k < chunk; ++k) {
      const int line = (k * Threads + warp::thread()) / chunk;
      at.moved[k] = track(at.pencil, line % grid.width, line / grid.width);
    }
    // The whole rows of ghosts come first.
    const int below = grid.ghost_height * grid.ring_width();
    SPTC_UNROLL
    for (int k = 0; k < ghosts; ++k) {
      const int ghost = (k * Threads + warp::thread()) / chunk;
      const int across = ghost < below ? grid.ring_width() : larger(grid.ghost_width, 1);
      const int number = ghost < below ? ghost : ghost - below;
      at.fetched[k] = ghost >= grid.ghosts()
                          ? Track{{INT32_MAX / 2, 0}, -1}
                          : track(at.pencil, number % across - grid.ghost_width,
                                  number / across - (ghost < below ? grid.ghost_height : 0));
    }
    for (int i = warp::thread(); i < grid.ring_steps() * at.ring_pitch; i += Threads)
      at.ring[i] = 0;
    warp::sync_block();
    return at;
  }

  static SPTC_WARP int half_of(int first) { return first / chunk & 1; }

  /// Starts the copies for the chunk from this step. `stored` is that step less whole lines.
  SPTC_WARP void request(const Block& at, int first, int& stored) const {
    const sweeps::Pencils& grid = task.grid;
    const int part = warp::thread() % chunk;
    SPTC_UNROLL
    for (int k = 0; k < chunk; ++k) {
      double* to =
          at.b + (half_of(first) * chunk + part) * b_pitch + (k * Threads + warp::thread()) / chunk;
      if (const int row = row_at(at.moved[k], first + part); row >= 0)
        warp::copy_async<8>(to, at.unknowns.b + row);
    }
    if (const int row = row_at(at.own, first + lead); row >= 0) warp::prefetch(at.unknowns.b + row);
    const int of_step = grid.count * Threads;
    constexpr int at_once = 16 / sizeof(Stored);
    const auto* all = static_cast<const Stored*>(task.values.data) + grid.first_value(at.pencil, 0);
    SPTC_UNROLL
    for (int s = 0; s < chunk; ++s) {
      const Stored* from = all + std::int64_t{stored} * of_step;
      Stored* to = at.values + (half_of(first) * chunk + s) * of_step;
      SPTC_NO_UNROLL
      for (int i = warp::thread() * at_once; i < of_step; i += Threads * at_once)
        warp::copy_async<16>(to + i, from + i);
      const int ahead = warp::thread() * 8 * at_once;
      if (ahead < of_step && stored + lead < grid.length)
        warp::prefetch(from + lead * of_step + ahead);
      stored = stored + 1 < grid.length ? stored + 1 : 0;
    }
    warp::commit_copies();
  }

  /// A chunk needs the ghosts from the step before its first.
  SPTC_WARP void poll_ghosts(const Block& at, int first, Array<double, ghosts>& x) const {
    SPTC_UNROLL
    for (int k = 0; k < ghosts; ++k) {
      const int row = row_at(at.fetched[k], first - 1 + warp::thread() % chunk);
      if (sweeps::is_awaited(x[k])) x[k] = row >= 0 ? warp::poll(at.unknowns.x + row) : 0;
    }
  }

  SPTC_WARP Array<double, ghosts> first_poll(const Block& at, int first) const {
    Array<double, ghosts> x;
    SPTC_UNROLL
    for (int k = 0; k < ghosts; ++k) x[k] = sweeps::awaited_value();
    poll_ghosts(at, first, x);
    return x;
  }

  SPTC_WARP void receive(const Block& at, int first, Array<double, ghosts>& x) const {
    while (true) {
      bool waits = false;
      SPTC_UNROLL
      for (int k = 0; k < ghosts; ++k) waits |= sweeps::is_awaited(x[k]);
      if (warp::ballot(waits) == 0) break;
      warp::pause();
      poll_ghosts(at, first, x);
    }
    SPTC_UNROLL
    for (int k = 0; k < ghosts; ++k) {
      if (at.fetched[k].place >= 0)
        at.result(first - 1 + warp::thread() % chunk, at.fetched[k].place) = x[k];
    }
  }

  /// What does not depend on the step before is loaded ahead of its barrier.
  SPTC_WARP void march(const Block& at, int first) const {
    const int count = task.grid.count;
    const Stored* values = at.values + half_of(first) * chunk * count * Threads + warp::thread();
    const double* b = at.b + half_of(first) * chunk * b_pitch + warp::thread();
    Array<double, chunk> sums;
    Array<Array<double, batch>, chunk> nearest{};
    SPTC_UNROLL
    for (int s = 0; s < chunk; ++s) {
      sums[s] = task.factor * b[s * b_pitch];
      SPTC_UNROLL
      for (int t = 0; t < batch; ++t) {
        if (t < count) nearest[s][t] = task.values.widen(values[(s * count + t) * Threads]);
      }
    }
    SPTC_UNROLL
    for (int s = 0; s < chunk; ++s) {
      const int step = first + s;
      const auto neighbour = [&](int t) {
        return t < count ? at.result(step - lags[t], at.own.place - backs[t]) : 0;
      };
      Array<double, 2> sum{{sums[s], 0}};
      SPTC_UNROLL
      for (int t = 0; t < batch; ++t) sum[t % 2] -= nearest[s][t] * neighbour(t);
      if (count > batch) {
        SPTC_UNROLL
        for (int t = batch; t < sweeps::Pencils::most_terms; ++t) {
          const Stored value = values[(s * count + smaller(t, count - 1)) * Threads];
          sum[t % 2] -= (t < count ? task.values.widen(value) : 0) * neighbour(t);
        }
      }
      at.result(step, at.own.place) = row_at(at.own, step) >= 0 ? sum[0] + sum[1] : 0;
      warp::sync_block();
    }
  }

  SPTC_WARP void store(const Block& at, int first) const {
    const int step = first + warp::thread() % chunk;
    SPTC_UNROLL
    for (int k = 0; k < chunk; ++k) {
      if (const int row = row_at(at.moved[k], step); row >= 0)
        warp::publish(at.unknowns.x + row, sweeps::as_result(at.result(step, at.moved[k].place)));
    }
  }

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    const sweeps::Pencils& grid = task.grid;
    const Block at = start(block, shared);
    // The ghosts are under way before the pencil's own first line.
    int first = -divide_up(grid.longest_lag - 1, chunk) * chunk;
    int stored = (first % grid.length + grid.length) % grid.length;
    request(at, first, stored);
    Array<double, ghosts> x = first_poll(at, first);
    for (const int end = grid.steps(); first < end; first += chunk) {
      receive(at, first, x);
      warp::await_copies<0>();
      warp::sync_block();
      x = first_poll(at, first + chunk);
      if (first + chunk < end) request(at, first + chunk, stored);
      march(at, first);
      store(at, first);
    }
  }
};

template <class Stored, int Threads>
void launch_pencils(void* stream, const sweeps::PencilSubstitution& task) {
  using Kernel = PencilKernel<Stored, Threads>;
  const sweeps::Pencils& grid = task.grid;
  Kernel kernel{task, {}, {}};
  for (int t = 0; t < grid.count; ++t) {
    kernel.lags[t] = grid.lag(grid.terms[t]);
    kernel.backs[t] = grid.terms[t].planes * grid.ring_width() + grid.back_in_width(grid.terms[t]);
  }
  warp::resident_blocks<Kernel>(mma::max_shared_bytes);
  warp::launch_blocks(stream, grid.pencils() * task.unknowns.columns,
                      grid.shared_bytes(sizeof(Stored)), kernel);
}

void run_sweep_task(void* stream, const sweeps::PencilSubstitution& task) {
  with_stored_type(task.values, [&](auto stored) {
    using Stored = decltype(stored);
    (task.grid.threads() == sweeps::threads_of_thin_pencil
         ? launch_pencils<Stored, sweeps::threads_of_thin_pencil>
         : launch_pencils<Stored, sweeps::threads_of_thick_pencil>)(stream, task);
  });
}

}  // namespace sptc::detail::SPTC_BACKEND
