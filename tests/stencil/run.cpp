// Runs a Case through the public interface.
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

/// `Data` is the Views' type for one field.
template <class T, class Data, class Exec>
Outcome run_as(const Exec& exec, const Variant& variant, const Case& c) {
  const int dimensions = c.stencil.dimensions;
  const bool fields = c.stencil.fields > 1;
  const Placed<T, Exec> x(c.x, dimensions, fields, c.layout);
  Placed<T, Exec> y(c.y, dimensions, fields, c.y_layout);
  const Placed<T, Exec> source(c.source.value_or(Values{{0, 0, 0}}), dimensions, fields,
                               c.y_layout);
  const Placed<T, Exec> coefficients(c.coefficients.value_or(Values{{0, 0, 0}}), dimensions, true,
                                     c.layout);
  sptc::StencilOperator op(c.stencil, {variant.method, variant.precision}, c.polynomial);
  sptc::detail::stencil::state_of(op).overrides = {c.fusion, variant.site == Site::emulator};

  const auto apply = [&](const auto& x_view, const auto& y_view, const auto& source_view) {
    const auto with = [&](const auto&... extras) {
      op.apply(exec, c.alpha, x_view, c.beta, y_view, c.box, extras...);
    };
    const sptc::Coefficients factors(coefficients.template view<Data*>());
    if (c.source && c.coefficients) return with(sptc::Source(source_view), factors);
    if (c.source) return with(sptc::Source(source_view));
    if (c.coefficients) return with(factors);
    with();
  };
  if (fields) {
    apply(x.template view<Data*>(), y.template view<Data*>(), source.template view<Data*>());
  } else {
    apply(x.template view<Data>(), y.template view<Data>(), source.template view<Data>());
  }
  return {y.read(), op.report()};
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
      if (c.stencil.dimensions == 1) outcome = run_as<T, T*>(exec, variant, c);
      if (c.stencil.dimensions == 2) outcome = run_as<T, T**>(exec, variant, c);
      if (c.stencil.dimensions == 3) outcome = run_as<T, T***>(exec, variant, c);
    });
  });
  return outcome;
}

}  // namespace test
