// The order of a sweep over a box of points, numbered line by line, that all have one stencil.
//
// A thread marches along a line, a few steps behind the lines that it needs. A thread block takes a
// *pencil* of neighbouring lines. All coordinates follow the sweep, so in an upper triangle they
// count from the last row.
#pragma once

#include <cstdint>

#include <sptc/core/portable.hpp>

namespace sptc::detail::sweeps {

/// A block moves its data once in so many steps.
constexpr int steps_of_chunk = 4;

/// How far back a neighbour lies along a line, across lines, and across planes.
struct GridTerm {
  int along;
  int across;
  int planes;
};

/// One line of the grid, as a pencil sees it.
struct Line {
  int first_step;  ///< beyond all steps if the line is outside the grid
  int first_turn;
};

struct Pencils {
  static constexpr int most_terms = 16;

  int length = 0;
  int lines = 0;
  int planes = 0;
  bool is_upper = false;
  int count = 0;
  Array<GridTerm, most_terms> terms{};
  /// Each plane of a pencil begins so many lines before the last, so that no line needs one of a
  /// later pencil.
  int shear = 0;
  /// The steps by which a thread follows its neighbour in the pencil's width, and in its height.
  int lag_in_width = 0;
  int lag_in_height = 0;
  int width = 0;
  int height = 0;
  /// The lines of earlier pencils that it reads, on those two sides.
  int ghost_width = 0;
  int ghost_height = 0;
  int longest_lag = 0;

  SPTC_HOST_DEVICE int rows() const { return length * lines * planes; }
  SPTC_HOST_DEVICE int row_of(int turn) const { return is_upper ? rows() - 1 - turn : turn; }
  SPTC_HOST_DEVICE int threads() const { return width * height; }
  SPTC_HOST_DEVICE int abreast() const { return divide_up(lines + shear * (height - 1), width); }
  SPTC_HOST_DEVICE int pencils() const { return abreast() * divide_up(planes, height); }
  SPTC_HOST_DEVICE int steps() const {
    return length + lag_in_width * (width - 1) + lag_in_height * (height - 1);
  }
  SPTC_HOST_DEVICE int back_in_width(const GridTerm& t) const {
    return t.across + shear * t.planes;
  }
  SPTC_HOST_DEVICE int lag(const GridTerm& t) const {
    return t.along + lag_in_width * back_in_width(t) + lag_in_height * t.planes;
  }
  SPTC_HOST_DEVICE int distance(const GridTerm& t) const {
    return t.along + length * (t.across + lines * t.planes);
  }
  SPTC_HOST_DEVICE GridTerm point_of(int turn) const {
    return {turn % length, turn / length % lines, turn / length / lines};
  }
  SPTC_HOST_DEVICE bool has_neighbour(const GridTerm& point, const GridTerm& t) const {
    return static_cast<unsigned>(point.along - t.along) < static_cast<unsigned>(length) &&
           static_cast<unsigned>(point.across - t.across) < static_cast<unsigned>(lines) &&
           point.planes >= t.planes;
  }
  /// Higher than that of any neighbour.
  SPTC_HOST_DEVICE int level(const GridTerm& point) const { return lag(point); }

  /// Those of ghosts have a negative u or v.
  SPTC_HOST_DEVICE Line line(int pencil, int u, int v) const {
    const int across = pencil % abreast() * width + u - shear * v;
    const int plane = pencil / abreast() * height + v;
    if (across < 0 || across >= lines || plane < 0 || plane >= planes) return {INT32_MAX / 2, 0};
    return {lag_in_width * u + lag_in_height * v, length * (across + lines * plane)};
  }

  /// A pencil stores a value for each term and thread, for `length` steps; later ones wrap round.
  SPTC_HOST_DEVICE std::int64_t first_value(int pencil, int step) const {
    return (std::int64_t{pencil} * length + step) * count * threads();
  }
  std::int64_t values() const { return first_value(pencils(), 0); }

  // Shared memory has a ring of the latest results of all lines, and two chunks each of b and of
  // the values. The pitches spread a chunk's steps over the banks.
  SPTC_HOST_DEVICE int ring_width() const { return width + ghost_width; }
  SPTC_HOST_DEVICE int ghosts() const { return ring_width() * (height + ghost_height) - threads(); }
  SPTC_HOST_DEVICE int ring_pitch() const { return divide_up(threads() + ghosts(), 16) * 16 + 4; }
  SPTC_HOST_DEVICE int ring_steps() const { return longest_lag + steps_of_chunk <= 8 ? 8 : 16; }
  int shared_bytes(int value_bytes) const {
    return 16 + 8 * ring_steps() * ring_pitch() +
           2 * steps_of_chunk * (8 * (threads() + 4) + value_bytes * count * threads());
  }
};

/// The two sizes of a pencil.
constexpr int threads_of_thin_pencil = 64;
constexpr int threads_of_thick_pencil = 256;
/// The most results of other pencils that a thread fetches for a chunk.
SPTC_HOST_DEVICE constexpr int ghosts_of_thread(int threads) {
  return threads == threads_of_thin_pencil ? 3 : 1;
}

}  // namespace sptc::detail::sweeps
