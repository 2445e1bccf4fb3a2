// Runs a Case on Views.
#include <list>

#include <sptc/stencil.hpp>

#include "cases.hpp"
#include "support/places.hpp"

namespace test {
namespace {

/// A copy of some values in the layout asked for. The gaps hold NaN, and must keep it.
template <class T, class Exec>
class Placed {
 public:
  Placed(const Values& values, int dimensions, bool has_last, const Layout& layout)
      : values_(values), dimensions_(dimensions), offset_(layout.offset) {
    const int rank = dimensions + (has_last ? 1 : 0);
    std::size_t size = layout.stride;
    for (int i = 0; i < rank; ++i) {
      const int d = layout.left ? i : rank - 1 - i;
      layout_.dimension[d] = d < dimensions ? values.extent[d] : values.last;
      layout_.stride[d] = size;
      size = size * layout_.dimension[d] + (i == 0 ? layout.padding : 0);
    }
    memory_ = Kokkos::View<T*, Exec>("test", size + offset_);
    const auto host = Kokkos::create_mirror_view(memory_);
    std::fill_n(host.data(), host.size(), static_cast<T>(NAN));
    for_elements([&](double value, std::size_t at) {
      host(at) = static_cast<T>(static_cast<sptc::detail::stencil::Real<T>>(value));
    });
    Kokkos::deep_copy(memory_, host);
  }

  template <class Data>
  auto view() const {
    Kokkos::LayoutStride layout = layout_;
    return Kokkos::View<Data, Kokkos::LayoutStride, Exec>(memory_.data() + offset_, layout);
  }

  Values read() {
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), memory_);
    for_elements([&](double& value, std::size_t at) {
      value = std::exchange(host(at), static_cast<T>(NAN));
    });
    EXPECT_TRUE(std::all_of(host.data(), host.data() + host.size(),
                            [](double gap) { return std::isnan(gap); }));
    return values_;
  }

 private:
  template <class Body>
  void for_elements(const Body& body) {
    for_box({{}, values_.extent}, [&](const Index& i) {
      std::size_t at = offset_;
      for (int d = 0; d < dimensions_; ++d) at += i[d] * layout_.stride[d];
      for (int l = 0; l < values_.last; ++l)
        body(values_(i, l), at + l * layout_.stride[dimensions_]);
    });
  }

  Values values_;
  int dimensions_;
  int offset_;
  Kokkos::LayoutStride layout_;
  Kokkos::View<T*, Exec> memory_;
};

/// `Data` is the Views' type. Which extras there are is only known at run time, so this collects
/// them as `apply` does.
template <class T, class Data, class Exec>
Outcome run_as(const Exec& exec, const Variant& variant, const Case& c) {
  namespace stencil = sptc::detail::stencil;
  const int dimensions = c.stencil.dimensions;
  std::list<Placed<T, Exec>> inputs;
  const auto input = [&](const Values& values, const Layout& layout) {
    return inputs.emplace_back(values, dimensions, c.stencil.fields > 1, layout)
        .template view<Data>();
  };
  Placed<T, Exec> y(c.y, dimensions, c.stencil.fields > 1, c.y_layout);
  const Placed<T, Exec> series(c.series(), 2, false, c.layout);
  Placed<T, Exec> traces(c.blank_traces(), 2, false, c.y_layout);
  stencil::Call<Exec, T> call{{sizeof(T), c.alpha, c.beta,
                               stencil::view_shape<Exec, T>(input(c.x, c.layout)),
                               stencil::view_shape<Exec, T>(y.template view<Data>())}};
  const auto take = [&](const std::optional<Factor>& factor, const auto& make) {
    if (factor && factor->values) call.take(make(input(*factor->values, c.y_layout)));
    if (factor && !factor->values) call.take(make(factor->number));
  };
  call.take(c.box);
  call.take(sptc::TimeStep{c.time_step});
  take(c.gain, [](const auto& a) { return sptc::Gain(a); });
  take(c.diagonal, [](const auto& b) { return sptc::Diagonal(b); });
  take(c.previous, [](const auto& factor) { return sptc::Previous(factor); });
  if (c.source) call.take(sptc::Source(input(*c.source, c.y_layout)));
  if (c.constant) call.take(sptc::Source(*c.constant));
  if (c.sponge) call.take(sptc::Sponge(input(*c.sponge, c.layout)));
  if (c.coefficients) {
    const auto& placed = inputs.emplace_back(*c.coefficients, dimensions, true, c.layout);
    if (c.stencil.fields > 1) {
      call.take(sptc::Coefficients(placed.template view<Data>()));
    } else if constexpr (!std::is_same_v<Data, T****>) {
      call.take(sptc::Coefficients(placed.template view<Data*>()));
    }
  }
  if (!c.point_sources.empty())
    call.take(sptc::PointSources(c.point_sources, series.template view<T**>()));
  if (!c.receivers.empty()) call.take(sptc::Receivers(c.receivers, traces.template view<T**>()));

  stencil::State state(c.stencil, {variant.method, variant.precision}, c.polynomial);
  state.overrides = {c.fusion, variant.site == Site::emulator, variant.sparse_kernel};
  state.apply(sptc::detail::executor_of(exec), call.arguments);
  return {y.read(), traces.read(), state.report()};
}

}  // namespace

void VariantTest::SetUp() {
  SPTC_SKIP_IF_ABSENT(GetParam().site == Site::gpu ? Place::gpu : Place::emulator);
}

Outcome run(const Variant& variant, const Case& c) {
  namespace stencil = sptc::detail::stencil;
  Outcome outcome;
  with_space(variant.site == Site::gpu ? Place::gpu : Place::emulator, [&](const auto& exec) {
    stencil::with_storage(static_cast<stencil::Storage>(variant.bytes / 4), [&](auto value) {
      using T = decltype(value);
      const int rank = c.stencil.dimensions + (c.stencil.fields > 1 ? 1 : 0);
      if (rank == 1) outcome = run_as<T, T*>(exec, variant, c);
      if (rank == 2) outcome = run_as<T, T**>(exec, variant, c);
      if (rank == 3) outcome = run_as<T, T***>(exec, variant, c);
      if (rank == 4) outcome = run_as<T, T****>(exec, variant, c);
    });
  });
  return outcome;
}

}  // namespace test
