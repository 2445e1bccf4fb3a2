// The method `cached`: fp64 tiles, whose elements of x pass through shared memory once for 128
// rows.
#include <sptc/sparse/method_definition.hpp>
#include <sptc/spmm/cached/format.hpp>
#include <sptc/spmm/windows/window_format.hpp>

namespace sptc::detail::spmm::cached {

/// A slot's rows in each window.
using SlotRows = Array<std::uint16_t, windows>;

constexpr int tile_runs = sizeof(Tile) / run_bytes;
constexpr int slot_bytes = sizeof(Tile) / 8;
/// What a chunk may have beyond the weight of its slots: its contents, most of its last slot, and
/// each window's padding.
constexpr int slack =
    int{sizeof(Contents)} + (8 * height + windows * slot_bytes) + windows * (7 * slot_bytes + 8);

/// A slot's bytes among tiles and values, but so many at least that no chunk gets too many slots.
struct Weigh {
  const SlotRows* rows;
  int least;

  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t slot) const {
    int bytes = 0;
    for (const std::uint16_t used : rows[slot].items)
      bytes += used != 0 ? slot_bytes + 8 * bits_in(used) : 0;
    return bytes > 0 ? larger(bytes, least) : 0;
  }
};

/// Of a chunk's records and values. What four blocks leave of their multiprocessor's memory is L1,
/// through which x passes; each size just fits under one of the limits at which Hopper divides it.
int bytes_for_chunks(std::int64_t entries, std::int64_t used_slots, int vectors) {
  const bool is_light = entries <= 4 * used_slots;
  if (vectors <= 8) return is_light ? 16'128 : 24'320;
  return is_light ? 7'680 : 15'872;
}

struct SlotRange {
  std::int64_t first;
  std::int64_t end;
};

/// Cuts each cluster into chunks of about equal weight.
struct Cutting {
  const std::int64_t* groups;
  SlotCounts counts;
  const std::int64_t* weight_before;
  int most_weight;

  KOKKOS_FUNCTION SlotRange slots_of(std::int64_t cluster) const {
    return {8 * groups[cluster], 8 * groups[cluster] + counts(cluster)};
  }
  KOKKOS_FUNCTION std::int64_t weight(const SlotRange& all) const {
    return weight_before[all.end] - weight_before[all.first];
  }
  /// The number of chunks.
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t cluster) const {
    return larger<std::int64_t>(divide_up<std::int64_t>(weight(slots_of(cluster)), most_weight), 1);
  }
  KOKKOS_FUNCTION SlotRange chunk(std::int64_t cluster, std::int64_t number) const {
    const SlotRange all = slots_of(cluster);
    const std::int64_t each = divide_up(weight(all), (*this)(cluster));
    const auto start = [&](std::int64_t n) {
      return all.first + first_not_below(weight_before + all.first, all.end - all.first,
                                         weight_before[all.first] + n * each);
    };
    return {start(number), start(number + 1)};
  }
};

template <class Exec>
struct Chunks {
  Starts<Exec> of_clusters;
  Buffer<SlotRange, Exec> slots;
};

template <class Exec>
Chunks<Exec> cut_clusters(const Exec& exec, const Condensing<Exec>& condensing,
                          const SlotRows* rows, int bytes) {
  const std::int64_t clusters = condensing.windows().count;
  const Starts<Exec> weights(exec, "sptc::cached::weights", condensing.slots(),
                             Weigh{rows, divide_up(bytes - slack, int{slots})});
  const Cutting cutting{condensing.groups().at.data(), condensing.counts(), weights.at.data(),
                        bytes - slack};
  const Starts<Exec> starts(exec, "sptc::cached::chunks", clusters, cutting);
  const auto ranges = uninitialized<SlotRange>(exec, "sptc::cached::chunks", starts.total);
  for_each(
      exec, "sptc::cached::chunks", starts.total, KOKKOS_LAMBDA(std::int64_t chunk) {
        const std::int64_t cluster = item_at(starts.at.data(), clusters, chunk);
        ranges(chunk) = cutting.chunk(cluster, chunk - starts.at(cluster));
      });
  exec.fence();
  return {starts, ranges};
}

/// What a share takes: records, which for a chunk's first include the contents, or runs of values.
struct CountShare {
  const SlotRange* ranges;
  const SlotRows* rows;
  bool of_values;

  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t share) const {
    const SlotRange range = ranges[share / windows];
    int count = 0;
    for (std::int64_t slot = range.first; slot < range.end; ++slot) {
      const int entries = bits_in(rows[slot][share % windows]);
      count += of_values ? entries : smaller(entries, 1);
    }
    return of_values ? divide_up(count, 2) : divide_up(count, 8) + (share % windows == 0 ? 1 : 0);
  }
};

/// The arrays through which the format is filled, and an entry finds its value.
struct Filling {
  const SlotRange* ranges;
  const SlotRows* rows;
  const std::int32_t* columns;
  const std::int64_t* records_before;  ///< each share's
  const std::int64_t* runs_before;     ///< likewise, of values
  Chunk* chunks;
  Tile* records;
  std::uint32_t* chunk_of;                  ///< each slot's
  Array<std::uint8_t, windows>* in_shares;  ///< each slot's place among those of each share

  KOKKOS_FUNCTION std::int64_t first_tile(std::int64_t share) const {
    return records_before[share] + (share % windows == 0 ? 1 : 0);
  }

  KOKKOS_FUNCTION void list_slot(std::int64_t chunk, int own) const {
    const std::int64_t slot = ranges[chunk].first + own;
    const bool is_used = slot < ranges[chunk].end;
    chunks[chunk].columns[own] = is_used ? columns[listed(slot, 1)] : -1;
    if (is_used) chunk_of[slot] = static_cast<std::uint32_t>(chunk);
    const auto extent = [&](const std::int64_t* before, int runs) {
      const std::int64_t first = before[chunk * windows];
      return Extent{static_cast<std::uint32_t>(runs * first),
                    static_cast<std::uint32_t>(runs * (before[(chunk + 1) * windows] - first))};
    };
    if (own == 0)
      chunks[chunk].extents = {extent(records_before, tile_runs), extent(runs_before, 1)};
  }

  KOKKOS_FUNCTION void fill_share(std::int64_t share) const {
    const auto window = static_cast<int>(share % windows);
    const SlotRange range = ranges[share / windows];
    const std::int64_t first = first_tile(share);
    const std::int64_t end = records_before[share + 1];
    reinterpret_cast<Share*>(records + records_before[share - window])[window] = {
        static_cast<std::uint16_t>(first - first_tile(share - window)),
        static_cast<std::uint16_t>(end - first)};
    auto value = static_cast<int>(2 * (runs_before[share] - runs_before[share - window]));
    std::int64_t slot = range.first;
    for (std::int64_t t = first; t < end; ++t) {
      Tile tile{};
      SPTC_UNROLL
      for (int k = 0; k < 8; ++k, ++slot) {
        while (slot < range.end && rows[slot][window] == 0) ++slot;
        tile.slots[k] =
            slot < range.end ? static_cast<std::uint8_t>(slot - range.first) : tile.slots[0];
        if (slot >= range.end) continue;
        in_shares[slot][window] = static_cast<std::uint8_t>(8 * (t - first) + k);
        for (int half = 0; half < 2; ++half)
          tile.lanes[k / 4 * 2 + half] |= lanes_of_rows(rows[slot][window] >> 8 * half) << k % 4;
      }
      for (int r = 0; r < 4; value += bits_in(tile.lanes[r++]))
        tile.starts[r] = static_cast<std::uint16_t>(value);
      records[t] = tile;
    }
  }

  /// The place of a cell's value.
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t cell) const {
    const auto window = static_cast<int>(cell % height / 16);
    const int place = in_shares[cell / height][window];
    const std::int64_t first_share = std::int64_t{chunk_of[cell / height]} * windows;
    return 2 * runs_before[first_share] +
           place_of(records[first_tile(first_share + window) + place / 8],
                    fragment_slot(static_cast<int>(cell % 16), place % 8, 1));
  }
};

template <class Exec>
void fill(const Exec& exec, const Filling& filling, std::int64_t chunks) {
  for_each(
      exec, "sptc::cached::columns", chunks * slots,
      KOKKOS_LAMBDA(std::int64_t i) { filling.list_slot(i / slots, static_cast<int>(i % slots)); });
  for_each(
      exec, "sptc::cached::tiles", chunks * windows,
      KOKKOS_LAMBDA(std::int64_t share) { filling.fill_share(share); });
}

/// A task takes eight warps, and a piece's sums cost as much as a chunk.
Cuts tune_cap_for_chunks(const Load& load) {
  return tune_cap({load.starts, std::max(load.places / windows, 1), 1});
}

template <class Exec>
class CachedFormat final : public WindowFormat<Exec> {
 public:
  CachedFormat(const Exec& /*exec*/, Request& request)
      : WindowFormat<Exec>(request, Method::cached, SPTC_KERNEL_FOR(Exec, multiply_cached)) {}

 private:
  std::int64_t lay_out(const Exec& exec) override {
    const std::int64_t entries = this->rows_.pattern.entries;
    Condensing<Exec> condensing(exec, this->rows_.pattern, this->windows_of(height));
    condensing.pad(exec, 8);
    const std::int64_t count = condensing.slots();
    this->allocate_places(exec, condensing.cell_count() + count * windows);
    const auto rows = zeros<SlotRows>(exec, "sptc::cached::rows", count);
    const auto columns = condensing.list(exec, 1, this->places_, 0, rows.data());
    const int bytes = bytes_for_chunks(entries, condensing.real_slots(), this->vectors_);
    const Chunks<Exec> chunks = cut_clusters(exec, condensing, rows.data(), bytes);
    const std::int64_t chunk_count = chunks.of_clusters.total;
    const Starts<Exec> records(exec, "sptc::cached::records", chunk_count * windows,
                               CountShare{chunks.slots.data(), rows.data(), false});
    const Starts<Exec> values(exec, "sptc::cached::values", chunk_count * windows,
                              CountShare{chunks.slots.data(), rows.data(), true});
    if (std::max(tile_runs * records.total, values.total) > UINT32_MAX)
      throw std::length_error("sptc: cached cannot hold 64 GB of values or of tiles");
    typename WindowFormat<Exec>::Layer layer{
        uninitialized<std::int32_t>(exec, "sptc::cached::chunks",
                                    chunk_count * std::int64_t{sizeof(Chunk) / 4}),
        uninitialized<std::uint32_t>(exec, "sptc::cached::records",
                                     records.total * std::int64_t{sizeof(Tile) / 4})};
    layer.chunk_bytes = bytes;
    const auto chunk_of = uninitialized<std::uint32_t>(exec, "sptc::cached::slots", count);
    const auto in_shares =
        uninitialized<Array<std::uint8_t, windows>>(exec, "sptc::cached::slots", count);
    const Filling filling{chunks.slots.data(),
                          rows.data(),
                          columns.data(),
                          records.at.data(),
                          values.at.data(),
                          reinterpret_cast<Chunk*>(layer.columns.data()),
                          reinterpret_cast<Tile*>(layer.words.data()),
                          chunk_of.data(),
                          in_shares.data()};
    fill(exec, filling, chunk_count);
    move_places(exec, this->places_, entries, 0, condensing.cell_count(), filling);
    this->add_layer(exec, layer, condensing.windows(), chunks.of_clusters, tune_cap_for_chunks);
    return 2 * values.total;
  }
};

}  // namespace sptc::detail::spmm::cached

namespace sptc::detail {

template <>
MethodDefinition define_method<Method::cached>() {
  MethodDefinition method{make_format<spmm::cached::CachedFormat>};
  method.emulated_on_host = true;
  return method;
}

}  // namespace sptc::detail
