// What the tensor-core formats do alike. Each adds only how it lays its tiles out.
#pragma once

#include <sptc/spmm/panel_format.hpp>
#include <sptc/spmm/schedule.hpp>
#include <sptc/spmm/windows/condensing.hpp>

namespace sptc::detail::spmm {

/// Replaces each place from `first` to `end` by `first + move(place - first)`.
template <class Exec, class Move>
void move_places(const Exec& exec, const IndexBuffer<Exec>& places, std::int64_t entries,
                 std::int64_t first, std::int64_t end, const Move& move) {
  for_each(
      exec, "sptc::spmm::places", entries, KOKKOS_LAMBDA(std::int64_t e) {
        const std::int64_t place = places.array()[e];
        if (place >= first && place < end) places.set(e, first + move(place - first));
      });
}

template <class Exec>
class WindowFormat : public PanelFormat<Exec> {
 public:
  using Kernel = void (*)(void* stream, Precision precision, const Tiles& a, const Panel& panel);

  WindowFormat(Request& request, Method method, Kernel kernel);

  void build(const Space& space) final;
  bool refresh(const Space& space, const Csr& matrix) final;
  void apply(const Space& space, const Operands& operands) const final;
  std::int64_t describe(Report& report) const final;

 protected:
  /// Windows of one height.
  struct Layer {
    Buffer<std::int32_t, Exec> columns;
    Buffer<std::uint32_t, Exec> words{};
    Buffer<std::int64_t, Exec> value_starts{};
    std::int64_t first_value = 0;
    int chunk_bytes = 0;
    Scheduled<Exec> scheduled{};
  };

  /// Sets `places_`, adds the layers, and returns the number of stored values.
  virtual std::int64_t lay_out(const Exec& exec) = 0;

  /// All rows, in the format's order.
  Windows windows_of(int height) const;
  /// `starts` has each window's first tile.
  void add_layer(const Exec& exec, Layer layer, const Windows& windows, const Starts<Exec>& starts,
                 Cuts (*balance)(const Load&));
  void allocate_places(const Exec& exec, std::int64_t largest);

  const Precision precision_;
  const int packed_;
  const int vectors_;  ///< of the first product, for the cost models
  /// Where each entry is among the values.
  IndexBuffer<Exec> places_;
  std::string note_;  ///< for the report

 private:
  void choose_order(const Exec& exec);
  std::int64_t held_bytes() const;
  std::int64_t product_bytes() const;

  Method method_;
  Kernel kernel_;
  bool reorder_;
  bool reads_columns_;
  Buffer<std::int32_t, Exec> order_;
  std::vector<Layer> layers_;
  Buffer<char, Exec> values_;
  Buffer<std::int32_t, Exec> row_excess_;
  std::int64_t underflows_ = 0;
};

}  // namespace sptc::detail::spmm
