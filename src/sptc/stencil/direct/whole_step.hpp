// A step with factors, in the form that the stars of `direct` complete it in.
#pragma once

#include <optional>

#include <sptc/mma/block.hpp>
#include <sptc/stencil/sweep.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// Calls `body(row, place in it)` for each of a thread's results in a plane.
template <int Run, int Rows, class Body>
SPTC_WARP void for_cells(const Body& body) {
  SPTC_UNROLL
  for (int e = 0; e < Rows * Run; ++e) body(e / Run, e % Run);
}

/// A sweep as y = sponge * (alpha * gain * S x + b * diagonal * x + f * source) + c * factor * old,
/// where the old values may be damped twice. A null grid counts as 1; the others have y's strides.
template <class T>
struct WholeStep {
  enum Stream { gain, sponge, diagonal, source, factor, old, streams };

  Array<const T*, streams> origin{};
  Array<int, streams> place{};          ///< among those that are there
  Array<const T*, streams> in_order{};  ///< their origins by place
  int count = 0;
  T b = 0;
  T f = 0;
  T c = 0;
  bool damps_old = false;

  /// Empty if the sweep has another form.
  static std::optional<WholeStep> of(const stencil::Sweep& sweep) {
    WholeStep step;
    bool fits = true;
    const auto alike = [](const stencil::Grid& p, const stencil::Grid& q) {
      return p.stride[1] == q.stride[1] && p.stride[2] == q.stride[2];
    };
    const auto take = [&](Stream stream, const stencil::Grid& grid) {
      if (grid.origin == nullptr) return;
      fits &= alike(grid, sweep.y);
      step.origin[stream] = static_cast<const T*>(grid.origin);
      step.in_order[step.count] = step.origin[stream];
      step.place[stream] = step.count++;
    };
    take(gain, sweep.gain);
    take(sponge, sweep.sponge);
    for (int a = 0; a < sweep.addends; ++a) {
      const auto& [grid, scale, by, dampings] = sweep.addend[a];
      const auto number = static_cast<T>(scale);
      const bool within = sweep.sponge.origin == nullptr || dampings == 1;
      fits &= number != 0;
      if (within && step.b == 0 && grid.origin == sweep.x.origin && alike(grid, sweep.x)) {
        step.b = number;
        take(diagonal, by);
      } else if (step.c == 0 && grid.origin != nullptr && dampings != 1) {
        step.c = number;
        step.damps_old = dampings == 2;
        take(old, grid);
        take(factor, by);
      } else {
        fits &= within && step.f == 0 && by.origin == nullptr;
        step.f = number;
        take(source, grid);
      }
    }
    return fits ? std::optional(step) : std::nullopt;
  }

  SPTC_WARP bool has(int stream) const { return origin[stream] != nullptr; }

  /// Turns alpha S x at some points into y. `centre` is x there, and `read(stream)` a grid.
  template <int Run, int Rows, class Read>
  SPTC_WARP auto complete(Array<Array<T, Run>, Rows> results, Array<Array<T, Run>, Rows> centre,
                          const Read& read) const {
    using Values = decltype(results);
    const auto for_all = [](const auto& body) { for_cells<Run, Rows>(body); };
    const auto multiply = [&](Values& values, int stream) {
      if (!has(stream)) return;
      const Values by = read(stream);
      for_all([&](int r, int i) { values[r][i] *= by[r][i]; });
    };
    const auto add = [&](T scale, const Values& values) {
      for_all([&](int r, int i) { results[r][i] += scale * values[r][i]; });
    };
    multiply(results, gain);
    if (b != 0) {
      multiply(centre, diagonal);
      add(b, centre);
    }
    if (has(source)) {
      add(f, read(source));
    } else {
      for_all([&](int r, int i) { results[r][i] += f; });
    }
    multiply(results, sponge);
    if (!has(old)) return results;
    Values before = read(old);
    multiply(before, factor);
    if (damps_old && has(sponge)) {
      const Values damping = read(sponge);
      for_all([&](int r, int i) { before[r][i] *= damping[r][i] * damping[r][i]; });
    }
    add(c, before);
    return results;
  }
};

}  // namespace sptc::detail::SPTC_BACKEND
