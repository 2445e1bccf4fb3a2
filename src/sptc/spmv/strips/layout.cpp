// Cuts tiles into steps and places their records in the stream.
#include <stdexcept>

#include <sptc/mma/precision.hpp>
#include <sptc/spmv/strips/matrix.hpp>

namespace sptc::detail::strips {
namespace {

template <class Exec>
void describe_steps(const Exec& exec, const Tiling<Exec>& tiling, const Matrix<Exec>& m) {
  for_each(
      exec, "sptc::strips::describe_steps", m.tile_count(), KOKKOS_LAMBDA(std::int64_t number) {
        const Tile tile = tiling.tiles(number);
        const std::int32_t first_row = tiling.row_of(tile, 0);
        bool in_order = tile.kind != Kind::medium_strips;
        for (int lane = 1; tile.kind == Kind::short_rows && lane < warp_size; ++lane) {
          in_order = in_order && tiling.row_of(tile, lane) - lane == first_row;
        }
        Step step{};
        step.column_base = INT32_MAX;
        step.row_base = in_order ? first_row : first_row - first_row % tiling.limits.window;
        if (tile.kind == Kind::long_piece) step.row_base = static_cast<std::int32_t>(number);
        const std::int64_t begin = m.tile_steps.at(number);
        const auto count = static_cast<int>(m.tile_steps.at(number + 1) - begin);
        for (int i = 0; i < count; ++i) {
          const int slots = smaller(tile.slots - i * m.step_slots, m.step_slots);
          step.bits = Step::shape(slots, tile.height, tile.kind);
          step.set(Step::first, i == 0);
          step.set(Step::last, i == count - 1);
          step.set(Step::listed, i == count - 1 && !in_order);
          m.steps(begin + i) = step;
        }
      });
}

/// Gives each step its least column, and marks those whose columns span more than 16 bits.
template <class Exec>
void find_column_ranges(const Exec& exec, const Tiling<Exec>& tiling, const Matrix<Exec>& m) {
  const Buffer<std::int32_t, Exec> highest(
      Kokkos::view_alloc(exec, std::string("sptc::strips::highest_columns")), m.tile_steps.total);
  for_each(
      exec, "sptc::strips::column_ranges", m.tile_count() * warp_size,
      KOKKOS_LAMBDA(std::int64_t i) {
        const Tile tile = tiling.tiles(i / warp_size);
        std::int64_t step = m.tile_steps.at(i / warp_size);
        std::int32_t low = INT32_MAX;
        std::int32_t high = 0;
        tiling.for_each_slot(tile, static_cast<int>(i % warp_size), [&](int slot, const Column& c) {
          if (c.index >= 0) {
            low = smaller(low, static_cast<std::int32_t>(c.index));
            high = larger(high, static_cast<std::int32_t>(c.index));
          }
          if ((slot + 1) % m.step_slots == 0 || slot + 1 == tile.slots) {
            Kokkos::atomic_fetch_min(&m.steps(step).column_base, low);
            Kokkos::atomic_fetch_max(&highest(step), high);
            low = INT32_MAX;
            high = 0;
            ++step;
          }
        });
      });
  for_each(
      exec, "sptc::strips::index_widths", m.tile_steps.total, KOKKOS_LAMBDA(std::int64_t i) {
        Step& step = m.steps(i);
        if (step.slots() == 0) step.column_base = 0;
        step.set(Step::wide, highest(i) - step.column_base > 0xFFFF);
      });
}

/// Returns the size of the stream.
template <class Exec>
std::int64_t place_records(const Exec& exec, const Matrix<Exec>& m) {
  const std::int64_t count = m.tile_steps.total;
  const Starts<Exec> records(
      exec, "sptc::strips::records", count, KOKKOS_LAMBDA(std::int64_t i) {
        return m.steps(i).units_before() + m.steps(i).units_after(m.value_bytes);
      });
  if (records.total > UINT32_MAX || count > INT32_MAX) {
    throw std::length_error("sptc: the limit of the strips format is 256 GiB");
  }
  for_each(
      exec, "sptc::strips::place_records", count + spare_steps, KOKKOS_LAMBDA(std::int64_t i) {
        Step& step = m.steps(i);
        if (i >= count) step = {0, 0, 0, Step::first};
        step.record =
            static_cast<std::uint32_t>(records.at(smaller(i, count)) + step.units_before());
      });
  return records.total * unit_bytes;
}

}  // namespace

template <class Exec>
Matrix<Exec> lay_out(const Exec& exec, const Tiling<Exec>& tiling, Precision precision,
                     bool sparse) {
  Matrix<Exec> m;
  m.precision = precision;
  m.sparse = sparse && m.scaled();
  mma::with_input(precision, [&m](auto input) {
    m.step_slots = step_slots<decltype(input)>;
    m.value_bytes = sizeof(typename decltype(input)::Element);
  });
  const auto tiles = tiling.tiles;
  const auto tile_count = static_cast<std::int64_t>(tiles.size());
  const int slots = m.step_slots;
  m.tile_steps = Starts<Exec>(
      exec, "sptc::strips::tile_steps", tile_count,
      KOKKOS_LAMBDA(std::int64_t i) { return larger(divide_up<int>(tiles(i).slots, slots), 1); });
  m.steps = uninitialized<Step>(exec, "sptc::strips::steps", m.tile_steps.total + spare_steps);
  describe_steps(exec, tiling, m);
  find_column_ranges(exec, tiling, m);
  m.stream_bytes = place_records(exec, m);

  const auto steps = m.steps;
  m.step_sources = Starts<Exec>(
      exec, "sptc::strips::step_sources", m.tile_steps.total,
      KOKKOS_LAMBDA(std::int64_t i) { return steps(i).slots() * steps(i).height(); });
  m.short_tiles = count_if(
      exec, tiles, KOKKOS_LAMBDA(const Tile& t) { return t.kind == Kind::short_rows; });
  m.single_step_tiles = count_if(
      exec, tiles, KOKKOS_LAMBDA(const Tile& t) { return t.slots <= slots; });
  m.height = count_if(
                 exec, tiles, KOKKOS_LAMBDA(const Tile& t) { return t.height > 1; }) > 0
                 ? max_height
                 : 1;
  return m;
}

#define SPTC_INSTANTIATE(Exec) \
  template Matrix<Exec> lay_out(const Exec&, const Tiling<Exec>&, Precision, bool);
SPTC_FOR_EACH_SPACE(SPTC_INSTANTIATE)

}  // namespace sptc::detail::strips
