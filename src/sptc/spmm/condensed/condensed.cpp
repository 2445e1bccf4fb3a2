// The method `condensed`: windows of 16 rows, whose tiles store a mask in place of their zeros.
#include <sptc/sparse/method_definition.hpp>
#include <sptc/spmm/windows/window_format.hpp>

namespace sptc::detail::spmm {

/// From the rows of each slot to the lanes of each register.
template <class Exec>
Buffer<std::uint32_t, Exec> lane_masks(const Exec& exec, const Buffer<std::uint16_t, Exec>& rows,
                                       std::int64_t tiles, int packed) {
  auto masks = uninitialized<std::uint32_t>(exec, "sptc::condensed::masks", 4 * tiles);
  for_each(
      exec, "sptc::condensed::masks", 4 * tiles, KOKKOS_LAMBDA(std::int64_t i) {
        std::uint32_t lanes = 0;
        for (int t = 0; t < 4; ++t) {
          const std::int64_t slot = (i / 2 * 4 + t) * packed;
          lanes |= lanes_of_rows((rows(slot) | rows(slot + packed - 1)) >> (i % 2 * 8)) << t;
        }
        masks(i) = lanes;
      });
  return masks;
}

struct CountRegisters {
  const std::uint32_t* masks;

  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t tile) const {
    return stored_registers(masks + 4 * tile);
  }
};

struct PlaceByMask {
  const std::uint32_t* masks;
  const std::int64_t* starts;
  int packed;

  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t cell) const {
    const std::int64_t tile = cell >> (6 + packed);
    const FragmentSlot at =
        fragment_slot(static_cast<int>(cell % 16),
                      static_cast<int>(cell / 16) & (tile_slots(packed) - 1), packed);
    return (starts[tile] + stored_before(masks + 4 * tile, at)) * packed + at.half;
  }
};

template <class Exec>
class CondensedFormat final : public WindowFormat<Exec> {
 public:
  CondensedFormat(const Exec& /*exec*/, Request& request)
      : WindowFormat<Exec>(request, Method::condensed, SPTC_KERNEL_FOR(Exec, multiply_condensed)) {}

 private:
  std::int64_t lay_out(const Exec& exec) override {
    const int packed = this->packed_;
    Condensing<Exec> condensing(exec, this->rows_.pattern, this->windows_of(16));
    condensing.pad(exec, tile_slots(packed));
    const std::int64_t tiles = condensing.groups().total;
    this->allocate_places(exec, condensing.cell_count());
    const auto rows = zeros<std::uint16_t>(exec, "sptc::condensed::rows", condensing.slots());
    const auto columns = condensing.list(exec, packed, this->places_, 0, rows.data());
    const auto masks = lane_masks(exec, rows, tiles, packed);
    const Starts<Exec> starts(exec, "sptc::condensed::starts", tiles, CountRegisters{masks.data()});
    move_places(exec, this->places_, this->rows_.pattern.entries, 0, condensing.cell_count(),
                PlaceByMask{masks.data(), starts.at.data(), packed});
    this->add_layer(exec, {columns, masks, starts.at}, condensing.windows(), condensing.groups(),
                    choose_balance);
    return starts.total * packed;
  }
};

}  // namespace sptc::detail::spmm

namespace sptc::detail {

template <>
MethodDefinition define_method<Method::condensed>() {
  MethodDefinition method{make_format<spmm::CondensedFormat>};
  method.emulated_on_host = true;
  return method;
}

}  // namespace sptc::detail
