// The method `clustered`: windows of 64 rows, whose rows of x pass once through shared memory.
#include <sptc/sparse/method_definition.hpp>
#include <sptc/spmm/clustered/format.hpp>
#include <sptc/spmm/matched/matching.hpp>
#include <sptc/spmm/windows/window_format.hpp>

namespace sptc::detail::spmm::clustered {

struct CountParts {
  SlotCounts slots;

  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t window) const {
    return larger<std::int64_t>(divide_up<std::int64_t>(slots(window), Part::most_slots), 1);
  }
};

template <class Exec>
struct MatchedSlots {
  /// Where each condensed slot that is in use goes among those of the tiles.
  Buffer<std::int64_t, Exec> places;
  Starts<Exec> tiles;  ///< each window's first
};

template <class Exec>
MatchedSlots<Exec> match(const Exec& exec, const Condensing<Exec>& condensing,
                         const Buffer<std::uint64_t, Exec>& rows) {
  const std::int64_t windows = condensing.windows().count;
  const SlotCounts counts = condensing.counts();
  const std::int64_t* groups = condensing.groups().at.data();
  const Starts<Exec> first_parts(exec, "sptc::clustered::parts", windows, CountParts{counts});
  const std::int64_t* first_part = first_parts.at.data();
  const auto parts = uninitialized<Part>(exec, "sptc::clustered::parts", first_parts.total);
  for_each(
      exec, "sptc::clustered::parts", parts.size(), KOKKOS_LAMBDA(std::int64_t part) {
        const std::int64_t window = item_at(first_part, windows, part);
        const std::int64_t before = (part - first_part[window]) * Part::most_slots;
        parts(part) = {groups[window] * slots + before,
                       smaller<std::int64_t>(counts(window) - before, Part::most_slots)};
      });
  const auto in_part = zeros<std::uint16_t>(exec, "sptc::clustered::in_part", rows.size());
  const auto tiles = uninitialized<std::int32_t>(exec, "sptc::clustered::tiles", parts.size());
  SPTC_KERNEL_FOR(Exec, match_slots)
  (stream_of(exec), {static_cast<std::uint32_t>(parts.size()), parts.data(), rows.data(),
                     in_part.data(), tiles.data()});
  const Starts<Exec> first_tiles(exec, "sptc::clustered::tiles", parts.size(), tiles);
  const std::int64_t* first_tile = first_tiles.at.data();
  const auto places = uninitialized<std::int64_t>(exec, "sptc::clustered::places", rows.size());
  for_each(
      exec, "sptc::clustered::places", rows.size(), KOKKOS_LAMBDA(std::int64_t slot) {
        const std::int64_t window = item_at(groups, windows, slot / slots);
        const std::int64_t part =
            first_part[window] + (slot - groups[window] * slots) / Part::most_slots;
        places(slot) = first_tile[part] * slots + in_part(slot);
      });
  // The windows' first tiles take the place of their first parts.
  Starts<Exec> of_windows = first_parts;
  of_windows.total = first_tiles.total;
  for_each(
      exec, "sptc::clustered::windows", windows + 1, KOKKOS_LAMBDA(std::int64_t window) {
        of_windows.at(window) = first_tile[first_part[window]];
      });
  exec.fence();
  return {places, of_windows};
}

/// From the rows of each of a tile's slots, fills one warp's metadata and lanes.
KOKKOS_INLINE_FUNCTION void describe_warp(Header& header, const std::uint64_t* rows, int warp) {
  Array<std::uint32_t, 4> lanes{};
  for (int h = 0; h < 2; ++h) {
    Array<std::uint16_t, slots / 2> own{};
    for (int s = 0; s < slots / 2; ++s)
      own[s] = static_cast<std::uint16_t>(rows[h * slots / 2 + s] >> 16 * warp);
    for (int g = 0; g < 8; ++g) {
      std::uint32_t word = 0;
      for (int n = 0; n < 8; ++n) {
        const std::uint16_t* chunk = &own[n % 4 * chunk_slots];
        const int row = g + 8 * (n / 4);
        word |= nibble_of(chunk, 2, row) << 4 * n;
        lanes[2 * h + n / 4] |= ((chunk[0] | chunk[1] | chunk[2] | chunk[3]) >> row & 1U)
                                << (4 * g + n % 4);
      }
      header.metadata[warp][2 * g + h] = word;
    }
  }
  header.lanes[warp] = lanes;
}

/// Fills all but the first runs of the extents.
template <class Exec>
void fill_headers(const Exec& exec, const MatchedSlots<Exec>& matched,
                  const Buffer<std::uint64_t, Exec>& rows,
                  const Buffer<std::int32_t, Exec>& columns, Header* headers) {
  const std::int64_t tiles = matched.tiles.total;
  const auto moved = zeros<std::uint64_t>(exec, "sptc::clustered::rows", tiles * slots);
  for_each(
      exec, "sptc::clustered::spare", tiles * slots,
      KOKKOS_LAMBDA(std::int64_t slot) { headers[slot / slots].columns[slot % slots] = -1; });
  for_each(
      exec, "sptc::clustered::columns", rows.size(), KOKKOS_LAMBDA(std::int64_t slot) {
        if (rows(slot) == 0) return;
        const std::int64_t place = matched.places(slot);
        headers[place / slots].columns[place % slots] = columns(listed(slot, 2));
        moved(place) = rows(slot);
      });
  for_each(
      exec, "sptc::clustered::metadata", tiles * warps, KOKKOS_LAMBDA(std::int64_t i) {
        describe_warp(headers[i / warps], &moved(i / warps * slots), static_cast<int>(i % warps));
      });
  for_each(
      exec, "sptc::clustered::counts", tiles, KOKKOS_LAMBDA(std::int64_t tile) {
        Header& header = headers[tile];
        int count = 0;
        for (int warp = 0; warp < warps; ++warp) {
          header.before[warp] = static_cast<std::uint16_t>(count);
          count += stored_registers(header.lanes[warp].items);
        }
        header.extent.runs = divide_up(count, int{run_registers});
      });
  exec.fence();
}

/// Completes the extents, and returns the runs of all tiles.
template <class Exec>
std::int64_t place_tiles(const Exec& exec, Header* headers, std::int64_t tiles) {
  const Starts<Exec> runs(
      exec, "sptc::clustered::runs", tiles,
      KOKKOS_LAMBDA(std::int64_t tile) { return headers[tile].extent.runs; });
  if (runs.total > UINT32_MAX)
    throw std::length_error("sptc: clustered cannot hold 64 GB of values");
  for_each(
      exec, "sptc::clustered::extents", tiles, KOKKOS_LAMBDA(std::int64_t tile) {
        headers[tile].extent.first = static_cast<std::uint32_t>(runs.at(tile));
      });
  exec.fence();
  return runs.total;
}

struct PlaceInTile {
  const std::int64_t* places;
  const Header* headers;

  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t cell) const {
    const std::int64_t place = places[cell / height];
    const Header& header = headers[place / slots];
    const auto warp = static_cast<int>(cell % height / 16);
    const auto g = static_cast<int>(cell % 8);
    const auto lower = static_cast<int>(cell / 8 % 2);
    const auto chunk = static_cast<int>(place % slots / chunk_slots);
    const int reg = chunk / 4 * 2 + lower;
    const int before =
        header.before[warp] + stored_before(header.lanes[warp].items, {4 * g + chunk % 4, reg, 0});
    const unsigned nibble =
        header.metadata[warp][2 * g + chunk / 4] >> (16 * lower + 4 * (chunk % 4)) & 0xFU;
    const auto first = static_cast<std::int64_t>(header.extent.first);
    return (first * run_registers + before) * 2 + (place % chunk_slots == nibble >> 2 ? 1 : 0);
  }
};

/// A task takes four warps, and a tile has twice the slots of other formats'.
Cuts tune_cap_for_blocks(const Load& load) {
  return tune_cap({load.starts, std::max(load.places / warps, 1), load.piece_cost / 2});
}

template <class Exec>
class ClusteredFormat final : public WindowFormat<Exec> {
 public:
  ClusteredFormat(const Exec& /*exec*/, Request& request)
      : WindowFormat<Exec>(request, Method::clustered, SPTC_KERNEL_FOR(Exec, multiply_clustered)) {}

 private:
  std::int64_t lay_out(const Exec& exec) override {
    const std::int64_t entries = this->rows_.pattern.entries;
    Condensing<Exec> condensing(exec, this->rows_.pattern, this->windows_of(height));
    condensing.pad(exec, slots);
    // An entry takes at most one register, and the tiles have less padding than there are cells.
    this->allocate_places(exec, condensing.cell_count() + 2 * entries);
    const auto rows = zeros<std::uint64_t>(exec, "sptc::clustered::rows", condensing.slots());
    const auto columns = condensing.list(exec, 2, this->places_, 0, rows.data());
    const MatchedSlots<Exec> matched = match(exec, condensing, rows);
    const std::int64_t tiles = matched.tiles.total;
    const auto words =
        uninitialized<std::uint32_t>(exec, "sptc::clustered::headers",
                                     tiles * std::int64_t{sizeof(Header) / sizeof(std::uint32_t)});
    auto* headers = reinterpret_cast<Header*>(words.data());
    fill_headers(exec, matched, rows, columns, headers);
    const std::int64_t runs = place_tiles(exec, headers, tiles);
    move_places(exec, this->places_, entries, 0, condensing.cell_count(),
                PlaceInTile{matched.places.data(), headers});
    this->note_ += "; " + std::to_string(100 - 100 * condensing.real_slots() / (tiles * slots)) +
                   "% of the slots are padding";
    this->add_layer(exec, {{}, words}, condensing.windows(), matched.tiles, tune_cap_for_blocks);
    return runs * run_registers * 2;
  }
};

bool runs_on(int capability) {
  constexpr int hopper = 90;
#ifdef KOKKOS_ENABLE_CUDA
  return capability == hopper && gpu::has_clustered_kernels();
#else
  return capability == hopper && emulated::has_clustered_kernels();
#endif
}

std::unique_ptr<Format> make_if_it_runs(Request& request) {
  const Device device = std::visit([](const auto& exec) { return device_of(exec); }, request.space);
  if (device.gpu && !runs_on(device.capability)) {
    throw std::invalid_argument(
        "sptc: clustered needs a GPU of sm_90 and a build by CUDA 12.5 or later, but this is " +
        device.name + "; matched uses its sparse tensor cores");
  }
  return make_format<ClusteredFormat>(request);
}

}  // namespace sptc::detail::spmm::clustered

namespace sptc::detail {

template <>
MethodDefinition define_method<Method::clustered>() {
  MethodDefinition method{spmm::clustered::make_if_it_runs};
  method.emulated_on_host = true;
  method.highest_precision = Precision::f16;
  method.runs_on = spmm::clustered::runs_on;
  return method;
}

}  // namespace sptc::detail
