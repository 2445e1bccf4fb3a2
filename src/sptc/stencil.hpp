// Steps y = a (S x) + b x + c y + f of a stencil S, and polynomials of them, on the caller's own
// Views.
#pragma once

#include <sptc/stencil/call.hpp>
#include <sptc/stencil/state.hpp>

#include <sptc/version.h>

namespace sptc {

class StencilOperator;

namespace detail::stencil {
inline State& state_of(StencilOperator& op);
}

/// Chooses its kernels at the first call, and again when the Views change shape. It holds memory of
/// their space, so it must be destroyed before Kokkos is finalized. Calls with one operator must
/// not run at the same time. Whatever cannot be served throws std::invalid_argument before y is
/// written.
class StencilOperator {
 public:
  explicit StencilOperator(Stencil stencil, Options options = {}, Polynomial polynomial = {})
      : state_(std::move(stencil), options, std::move(polynomial)) {}
  StencilOperator(const StencilOperator&) = delete;
  StencilOperator& operator=(const StencilOperator&) = delete;
  StencilOperator(StencilOperator&&) = default;
  StencilOperator& operator=(StencilOperator&&) = default;
  ~StencilOperator() = default;

  /// y = a (S x) + b x + c y + f, or the polynomial of that step. `extras` are a Box and any of
  /// the types in step_terms.hpp. Without a Box, it is all points but the ghosts of filled sides.
  ///
  /// x and y hold double, float or Half, in any layout, and have the same extents: one for each
  /// dimension and, if there are several fields, a last for those. Work goes to `exec`, and a GPU
  /// is waited for only in set-up.
  template <class Exec, class X, class Y, class... Extras>
  std::enable_if_t<Kokkos::is_view<X>::value> apply(const Exec& exec, const X& x, const Y& y,
                                                    const Extras&... extras) {
    run(exec, 1, x, 0, y, extras...);
  }

  /// y = alpha * (the same) + beta * y. With beta = 0 the old y is not read, and with alpha = 0
  /// nothing else is.
  template <class Exec, class X, class Y, class... Extras>
  void apply(const Exec& exec, double alpha, const X& x, double beta, const Y& y,
             const Extras&... extras) {
    static_assert((detail::stencil::goes_with_alpha<Extras> && ...),
                  "sptc stencil: Previous, PointSources and Receivers need the form "
                  "apply(exec, x, y, ...), without alpha and beta");
    run(exec, alpha, x, beta, y, extras...);
  }

  /// Describes the latest call.
  Report report() const { return state_.report(); }

 private:
  friend detail::stencil::State& detail::stencil::state_of(StencilOperator& op);

  template <class Exec, class X, class Y, class... Extras>
  void run(const Exec& exec, double alpha, const X& x, double beta, const Y& y,
           const Extras&... extras) {
    using T = typename Y::value_type;
    using detail::stencil::view_shape;
    static_assert(detail::stencil::is_stored_type<T>,
                  "sptc stencil: y must hold double, float or a half type, and not be const");
    const detail::Region region("sptc::stencil");
    detail::stencil::Call<Exec, T> call{
        {sizeof(T), alpha, beta, view_shape<Exec, T>(x), view_shape<Exec, T>(y)}};
    (call.take(extras), ...);
    state_.apply(detail::executor_of(exec), call.arguments);
  }

  detail::stencil::State state_;
};

inline detail::stencil::State& detail::stencil::state_of(StencilOperator& op) { return op.state_; }

}  // namespace sptc
