// Collects the optional arguments of StencilOperator::apply.
#pragma once

#include <sptc/stencil/step_terms.hpp>
#include <sptc/stencil/views.hpp>

namespace sptc::detail::stencil {

template <class Extra>
constexpr bool goes_with_alpha = true;
template <class Value>
inline constexpr bool goes_with_alpha<Previous<Value>> = false;
template <class View>
inline constexpr bool goes_with_alpha<PointSources<View>> = false;
template <class View>
inline constexpr bool goes_with_alpha<Receivers<View>> = false;

template <class Exec, class T>
struct Call {
  Arguments arguments;

  void take(const Box& box) { arguments.box = box; }
  void take(const TimeStep& step) { arguments.time_step = step.number; }

  template <class Value>
  void take(const Gain<Value>& gain) {
    arguments.gain = factor_of(gain.value);
  }
  template <class Value>
  void take(const Diagonal<Value>& diagonal) {
    arguments.diagonal = factor_of(diagonal.value);
  }
  template <class Value>
  void take(const Previous<Value>& previous) {
    arguments.previous = factor_of(previous.value);
  }
  template <class Value>
  void take(const Source<Value>& source) {
    const Factor f = factor_of(source.view);
    arguments.source = f.field;
    arguments.constant = f.field ? std::nullopt : std::optional(f.number);
  }
  template <class View>
  void take(const Sponge<View>& sponge) {
    arguments.sponge = view_shape<Exec, T>(sponge.view);
  }
  template <class View>
  void take(const Coefficients<View>& coefficients) {
    arguments.coefficients = view_shape<Exec, T>(coefficients.view);
  }
  template <class View>
  void take(const PointSources<View>& sources) {
    arguments.point_sources = {sources.points, view_shape<Exec, T>(sources.series)};
  }
  template <class View>
  void take(const Receivers<View>& receivers) {
    static_assert(!std::is_const_v<typename View::value_type>,
                  "sptc stencil: the receivers' traces must not be const");
    arguments.receivers = {receivers.points, view_shape<Exec, T>(receivers.traces)};
  }

 private:
  template <class Value>
  static Factor factor_of(const Value& value) {
    if constexpr (Kokkos::is_view<Value>::value) {
      return {1, view_shape<Exec, T>(value)};
    } else {
      return {static_cast<double>(value), {}};
    }
  }
};

}  // namespace sptc::detail::stencil
