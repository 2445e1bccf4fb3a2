// The acoustic step as a user would write it in Kokkos alone, in the fastest ways that we know.
#pragma once

#include <Kokkos_Core.hpp>
#include <functional>
#include <string>
#include <vector>

namespace bench {

/// next = g (2 now + v laplacian(now) - g next), and a source in the middle. The arrays are cubes
/// with `Radius` ghosts around `side` points.
template <class T, int Radius>
struct AcousticLoop {
  using Exec = Kokkos::DefaultExecutionSpace;
  using Range =
      Kokkos::MDRangePolicy<Exec, Kokkos::Rank<3, Kokkos::Iterate::Left, Kokkos::Iterate::Left>,
                            Kokkos::IndexType<int>>;

  const T* __restrict__ now;
  T* __restrict__ next;
  const T* __restrict__ v;
  const T* __restrict__ g;
  int side;
  T strength;
  Kokkos::Array<T, Radius + 1> w;  ///< by distance; the first is for all three axes

  KOKKOS_FUNCTION int pitch() const { return side + 2 * Radius; }
  KOKKOS_FUNCTION std::int64_t place(int i, int j, int k) const {
    return i + Radius + std::int64_t{pitch()} * (j + Radius + std::int64_t{pitch()} * (k + Radius));
  }

  /// `along(r)` is the value r planes away.
  template <class Along>
  KOKKOS_FORCEINLINE_FUNCTION T result(std::int64_t p, const Along& along) const {
    const T* u = now + p;
    T sum = w[0] * along(0);
    for (int r = 1; r <= Radius; ++r)
      sum += w[r] * (u[r] + u[-r] + u[r * pitch()] + u[-r * pitch()] + along(r) + along(-r));
    const T damping = g[p];
    return damping * (2 * along(0) + v[p] * sum - damping * next[p]);
  }

  KOKKOS_FORCEINLINE_FUNCTION T result(std::int64_t p) const {
    const std::int64_t plane = std::int64_t{pitch()} * pitch();
    return result(p, [&](int r) { return now[p + r * plane]; });
  }

  KOKKOS_FUNCTION std::int64_t middle() const { return place(side / 2, side / 2, side / 2); }

  /// A point for each thread.
  void by_points(const typename Range::tile_type& tile) const {
    const AcousticLoop loop = *this;
    Kokkos::parallel_for(
        Range({0, 0, 0}, {side, side, side}, tile), KOKKOS_LAMBDA(int i, int j, int k) {
          const std::int64_t p = loop.place(i, j, k);
          loop.next[p] = loop.result(p) + (p == loop.middle() ? loop.strength : 0);
        });
  }

  /// A stretch of a column, with its values in registers. All reads come before the first write.
  template <int Length>
  KOKKOS_FORCEINLINE_FUNCTION void do_column(std::int64_t p) const {
    const std::int64_t plane = std::int64_t{pitch()} * pitch();
    T column[Length + 2 * Radius];
    T results[Length];
    for (int k = 0; k < Length + 2 * Radius; ++k) column[k] = now[p + (k - Radius) * plane];
    for (int k = 0; k < Length; ++k)
      results[k] = result(p + k * plane, [&](int r) { return column[k + Radius + r]; });
    for (int k = 0; k < Length; ++k)
      next[p + k * plane] = results[k] + (p + k * plane == middle() ? strength : 0);
  }

  /// Such a stretch for each thread. It needs a side that is a multiple of the length.
  template <int Length>
  void by_columns(const typename Range::tile_type& tile) const {
    if (side % Length != 0) return by_points(tile);
    const AcousticLoop loop = *this;
    Kokkos::parallel_for(
        Range({0, 0, 0}, {side, side, side / Length}, tile), KOKKOS_LAMBDA(int i, int j, int part) {
          loop.template do_column<Length>(loop.place(i, j, part * Length));
        });
  }

  /// A row for each thread, which a CPU's compiler turns into vector code.
  void by_rows() const {
    const AcousticLoop all = *this;
    Kokkos::parallel_for(
        Kokkos::RangePolicy<Exec>(0, side * side), KOKKOS_LAMBDA(int row) {
          const AcousticLoop loop = all;
          const std::int64_t first = loop.place(0, row % loop.side, row / loop.side);
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC ivdep
#endif
          for (std::int64_t p = first; p < first + loop.side; ++p) loop.next[p] = loop.result(p);
          if (loop.middle() == first + loop.side / 2) loop.next[loop.middle()] += loop.strength;
        });
  }

  using Way = std::pair<std::string, std::function<void(const AcousticLoop&)>>;

  static std::vector<Way> ways() {
    if constexpr (std::is_same_v<Exec, Kokkos::DefaultHostExecutionSpace>) {
      return {{"rows", &AcousticLoop::by_rows}};
    } else {
      using Tile = typename Range::tile_type;
      const auto name = [](const Tile& tile) {
        return std::to_string(tile[0]) + "x" + std::to_string(tile[1]) + "x" +
               std::to_string(tile[2]);
      };
      std::vector<Way> all;
      const auto add = [&](const std::string& what, void (AcousticLoop::*by)(const Tile&) const) {
        for (const Tile& tile :
             {Tile{32, 4, 1}, Tile{32, 4, 2}, Tile{32, 8, 1}, Tile{64, 4, 1}, Tile{128, 2, 1}}) {
          all.emplace_back(what + " in tiles of " + name(tile),
                           [=](const AcousticLoop& loop) { (loop.*by)(tile); });
        }
      };
      add("points", &AcousticLoop::by_points);
      add("columns of 2", &AcousticLoop::by_columns<2>);
      add("columns of 4", &AcousticLoop::by_columns<4>);
      add("columns of 16", &AcousticLoop::by_columns<16>);
      return all;
    }
  }
};

}  // namespace bench
