// Writes the columns and rows of the records, and the map from their slots to the CSR values.
#include <sptc/spmv/strips/matrix.hpp>

namespace sptc::detail::strips {
namespace {

KOKKOS_FUNCTION void store(unsigned char* address, std::int64_t number) {
  *reinterpret_cast<std::uint16_t*>(address) = static_cast<std::uint16_t>(number);
}

template <class Exec>
void write_offsets(const Exec& exec, const Oriented<Exec>& oriented, const Tiling<Exec>& tiling,
                   const Matrix<Exec>& m) {
  for_each(
      exec, "sptc::strips::write_offsets", m.tile_count() * warp_size,
      KOKKOS_LAMBDA(std::int64_t i) {
        const Tile tile = tiling.tiles(i / warp_size);
        const auto lane = static_cast<int>(i % warp_size);
        tiling.for_each_slot(tile, lane, [&](int tile_slot, const Column& column) {
          const std::int64_t number = m.tile_steps.at(i / warp_size) + tile_slot / m.step_slots;
          const int slot = tile_slot % m.step_slots;
          const Step step = m.steps(number);
          // Padding gathers x at the step's least column, which some row of the tile has.
          const std::int64_t offset = column.index < 0 ? 0 : column.index - step.column_base;
          unsigned char* low = m.record(step) + element_at(step.slots(), slot, lane, 2);
          store(low, offset);
          if (step.is(Step::wide)) store(low + high_offsets_at(step.slots()), offset >> 16);
          for (int h = 0; h < max_height; ++h) {
            if (h >= tile.height) break;
            const std::int64_t entry = column.entries[h];
            m.sources.set(m.source_at(number, h, slot, lane),
                          entry < 0 ? -1 : oriented.value_index(entry));
          }
        });
        const Step last = m.steps(m.tile_steps.at(i / warp_size + 1) - 1);
        if (last.is(Step::listed)) {
          const std::int32_t row = tiling.row_of(tile, lane);
          store(m.record(last) + (rows_at + 2 * lane),
                row < 0 ? std::int32_t{no_row} : row - last.row_base);
        }
      });
}

template <class Exec>
Buffer<SplitRow, Exec> list_split_rows(const Exec& exec, const Tiling<Exec>& tiling) {
  const auto tiles = tiling.tiles;
  const auto count = static_cast<std::int64_t>(tiles.size());
  const Starts<Exec> places(
      exec, "sptc::strips::count_split_rows", count, KOKKOS_LAMBDA(std::int64_t i) {
        return tiles(i).kind == Kind::long_piece && tiles(i).piece == 0 ? 1 : 0;
      });
  auto splits = uninitialized<SplitRow>(exec, "sptc::strips::split_rows", places.total);
  for_each(
      exec, "sptc::strips::list_split_rows", count, KOKKOS_LAMBDA(std::int64_t i) {
        if (places.at(i + 1) == places.at(i)) return;
        const std::int32_t row = tiling.row_of(tiles(i), 0);
        const auto sums = divide_up<std::int64_t>(tiling.pattern.length(row), tiling.limits.piece);
        splits(places.at(i)) = {row, static_cast<std::int32_t>(i), static_cast<std::int32_t>(sums)};
      });
  return splits;
}

}  // namespace

template <class Exec>
void write_pattern(const Exec& exec, const Oriented<Exec>& oriented, const Tiling<Exec>& tiling,
                   Matrix<Exec>& m) {
  m.stream = uninitialized<unsigned char>(exec, "sptc::strips::stream", m.stream_bytes);
  m.sources = {exec, "sptc::strips::sources", m.step_sources.total * warp_size,
               tiling.pattern.entries};
  m.exponents = uninitialized<std::int16_t>(exec, "sptc::strips::exponents",
                                            m.scaled() ? m.tile_steps.total * warp_size : 0);
  m.split_rows = list_split_rows(exec, tiling);
  m.partial_sums = uninitialized<double>(exec, "sptc::strips::partial_sums",
                                         m.split_rows.size() > 0 ? m.tile_count() : 0);
  write_offsets(exec, oriented, tiling, m);
}

#define SPTC_INSTANTIATE(Exec)                                                         \
  template void write_pattern(const Exec&, const Oriented<Exec>&, const Tiling<Exec>&, \
                              Matrix<Exec>&);
SPTC_FOR_EACH_SPACE(SPTC_INSTANTIATE)

}  // namespace sptc::detail::strips
