// One application of a stencil as the caller gave it, without the types of Kokkos.
#pragma once

#include <optional>

#include <sptc/core/executor.hpp>
#include <sptc/grid/stencil_data.hpp>

namespace sptc::detail::stencil {

struct ViewShape {
  void* data = nullptr;
  int rank = 0;
  std::array<std::int64_t, 4> extent{};
  std::array<std::int64_t, 4> stride{};
};

/// The number, times the field if there is one.
struct Factor {
  double number = 1;
  std::optional<ViewShape> field{};
};

using PointList = std::shared_ptr<const std::vector<GridPoint>>;

/// Point sources or receivers, unless the list is null.
struct PointSeries {
  PointList points{};
  ViewShape values{};  ///< by time step and point

  bool empty() const { return !points || points->empty(); }
};

struct Arguments {
  int element_bytes = 8;
  double alpha = 1;
  double beta = 0;
  ViewShape x;
  ViewShape y;
  std::optional<ViewShape> source{};
  std::optional<ViewShape> coefficients{};
  std::optional<Box> box{};
  /// What beta multiplies in place of y. It has the shape of y, and may be x.
  void* addend = nullptr;
  /// Whether a kernel may read ghosts that no term reaches, which can be quicker.
  bool corners_filled = false;

  std::optional<Factor> gain{};
  std::optional<Factor> diagonal{};
  std::optional<Factor> previous{};  ///< in place of beta
  std::optional<double> constant{};  ///< in place of a source
  std::optional<ViewShape> sponge{};
  /// These two need alpha = 1 and beta = 0.
  PointSeries point_sources{};
  PointSeries receivers{};
  std::int64_t time_step = 0;

  /// Calls `body(name, view)` for each input, other than x, that has the shape of x.
  template <class Body>
  void for_fields(const Body& body) const {
    if (gain && gain->field) body("the gain", *gain->field);
    if (diagonal && diagonal->field) body("the diagonal", *diagonal->field);
    if (previous && previous->field) body("the factor of the previous y", *previous->field);
    if (source) body("the source", *source);
    if (sponge) body("the sponge", *sponge);
  }
};

}  // namespace sptc::detail::stencil
