#include <sptc/spmm/windows/window_format.hpp>

#include <sptc/core/kernel_label.hpp>
#include <sptc/spmm/sample.hpp>
#include <sptc/spmm/windows/reorder.hpp>
#include <sptc/spmm/windows/values.hpp>

namespace sptc::detail::spmm {

template <class Exec>
WindowFormat<Exec>::WindowFormat(Request& request, Method method, Kernel kernel)
    : PanelFormat<Exec>(request),
      precision_(method == Method::cached ? Precision::fp64 : tensor_precision(request.precision)),
      packed_(element_bytes(precision_) == 2 ? 2 : 1),
      vectors_(static_cast<int>(std::min<std::int64_t>(request.vectors.count, widest_panel))),
      method_(method),
      kernel_(kernel),
      reorder_(request.reorder && method != Method::cached),
      reads_columns_(method == Method::cached ||
                     (precision_ == Precision::fp64 && request.vectors.x.row == 1 &&
                      columns_are_read_in_place(sample_sharing(request)))) {}

template <class Exec>
Windows WindowFormat<Exec>::windows_of(int height) const {
  return {height, divide_up<std::int64_t>(this->rows_.pattern.rows, height), nullptr,
          order_.size() > 0 ? order_.data() : nullptr};
}

template <class Exec>
void WindowFormat<Exec>::choose_order(const Exec& exec) {
  const Pattern& a = this->rows_.pattern;
  const int height = method_ == Method::clustered ? 64 : 16;
  const std::int64_t before = Condensing<Exec>(exec, a, windows_of(height)).real_slots();
  order_ = similar_rows_together(exec, a);
  const std::int64_t after = Condensing<Exec>(exec, a, windows_of(height)).real_slots();
  if (after < before) {
    note_ += "; reordering leaves " + std::to_string(100 * after / before) +
             "% of the rows of x to gather";
  } else {
    order_ = {};
    note_ += "; the rows keep their order, since reordering would not gather fewer rows of x";
  }
}

template <class Exec>
void WindowFormat<Exec>::allocate_places(const Exec& exec, std::int64_t largest) {
  places_ = {exec, "sptc::spmm::places", this->rows_.pattern.entries, largest};
}

template <class Exec>
void WindowFormat<Exec>::add_layer(const Exec& exec, Layer layer, const Windows& windows,
                                   const Starts<Exec>& starts, Cuts (*balance)(const Load&)) {
  const int bytes = element_bytes(precision_);
  Load load{std::vector<std::int64_t>(starts.at.size())};
  Kokkos::deep_copy(
      exec, Kokkos::View<std::int64_t*, Kokkos::HostSpace>(load.starts.data(), load.starts.size()),
      starts.at);
  exec.fence();
  // About half of a GPU's warps are resident, and each takes up to 256 bytes of a row of x.
  const int warps = is_gpu<Exec> ? static_cast<int>(exec.concurrency()) / mma::warp_size / 2 : 8;
  load.places = std::max(warps / divide_up(vectors_, bytes == 8 ? 32 : 64), 1);
  load.piece_cost = 2.0 * windows.height * std::max(bytes, 4) / (tile_slots(packed_) * bytes);
  const Cuts cuts = balance(load);
  layer.scheduled = make_schedule(exec, *this->source_, windows, this->rows_.pattern.rows,
                                  IndexArray(starts.at.data()), cuts);
  if (layer.scheduled.schedule.split_count > 0) {
    note_ += std::string(cuts.even ? "; tasks have about " : "; no task has more than ") +
             std::to_string(cuts.cap) + " tiles";
  }
  layers_.push_back(std::move(layer));
}

template <class Exec>
void WindowFormat<Exec>::build(const Space& space) {
  const auto& exec = std::get<Exec>(space);
  if (reorder_) choose_order(exec);
  const std::int64_t count = this->rows_.pattern.rows > 0 ? lay_out(exec) : 0;
  values_ = zeros<char>(exec, "sptc::spmm::values", count * element_bytes(precision_));
  if (precision_ != Precision::fp64)
    row_excess_ = uninitialized<std::int32_t>(exec, "sptc::spmm::excess", this->rows_.pattern.rows);
  this->source_->drop_columns();
  std::int64_t partial_rows = 0;
  for (const Layer& layer : layers_) {
    const Schedule& schedule = layer.scheduled.schedule;
    partial_rows = std::max(partial_rows, schedule.pieces * schedule.height);
  }
  this->prepare_panels(precision_, reads_columns_ && order_.size() == 0, partial_rows,
                       held_bytes());
  refresh(space, this->source_->original);
}

template <class Exec>
bool WindowFormat<Exec>::refresh(const Space& space, const Csr& matrix) {
  underflows_ =
      scatter_values(std::get<Exec>(space), *this->source_, this->source_->rows(matrix),
                     this->panels_.requirements(), places_.array(), values_.data(), row_excess_);
  return true;
}

template <class Exec>
void WindowFormat<Exec>::apply(const Space& space, const Operands& operands) const {
  const std::string title = std::string("sptc::spmm::") + name(method_);
  const Region region(title);
  this->panels_.run(std::get<Exec>(space), operands, [&](void* stream, Panel panel) {
    const KernelLabel label(title.c_str());
    if (precision_ != Precision::fp64) panel.row_excess = row_excess_.data();
    for (const Layer& layer : layers_) {
      const Tiles tiles{layer.scheduled.schedule,
                        layer.columns.data(),
                        values_.data() + layer.first_value * element_bytes(precision_),
                        layer.words.data(),
                        layer.value_starts.data(),
                        layer.chunk_bytes};
      kernel_(stream, precision_, tiles, panel);
      this->add_pieces(stream, tiles.schedule, panel);
    }
  });
}

template <class Exec>
std::int64_t WindowFormat<Exec>::product_bytes() const {
  std::int64_t bytes = bytes_of(values_) + bytes_of(row_excess_) + bytes_of(order_);
  for (const Layer& layer : layers_)
    bytes += bytes_of(layer.columns) + bytes_of(layer.words) + layer.scheduled.memory.bytes();
  return bytes;
}

template <class Exec>
std::int64_t WindowFormat<Exec>::held_bytes() const {
  std::int64_t bytes = product_bytes() + places_.bytes() + this->source_->bytes();
  for (const Layer& layer : layers_) bytes += bytes_of(layer.value_starts);
  return bytes;
}

template <class Exec>
std::int64_t WindowFormat<Exec>::describe(Report& report) const {
  report.precision = precision_;
  const bool sparse = method_ == Method::matched || method_ == Method::clustered;
  report.units = sparse ? "sparse tensor cores" : "dense tensor cores";
  report.emulated = !is_gpu<Exec>;
  report.extra_bytes = held_bytes() + this->panels_.bytes();
  report.underflows = underflows_;
  report.reason += note_;
  return product_bytes();
}

#define SPTC_INSTANTIATE_WINDOWS(Exec) template class WindowFormat<Exec>;
SPTC_FOR_EACH_SPACE(SPTC_INSTANTIATE_WINDOWS)

}  // namespace sptc::detail::spmm
