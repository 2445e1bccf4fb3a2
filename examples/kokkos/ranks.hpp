// What the examples on several MPI ranks share: each rank's part of a grid, and a picture of it.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>

#include <sptc/stencil.hpp>

/// This rank's part of a square or a cube. Its Views have `radius` ghosts on each side.
template <int Dimensions>
struct Part {
  static constexpr int radius = 4;

  MPI_Comm comm = MPI_COMM_NULL;
  int side;
  int first[Dimensions];
  int count[Dimensions];

  Part(int points, bool wraps) : side(points), first{}, count{} {
    int ranks = 0;
    int parts[Dimensions] = {};
    int periodic[Dimensions] = {};
    int place[Dimensions] = {};
    std::fill_n(periodic, Dimensions, wraps ? 1 : 0);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, Dimensions, parts);
    MPI_Cart_create(MPI_COMM_WORLD, Dimensions, parts, periodic, 0, &comm);
    MPI_Cart_get(comm, Dimensions, parts, periodic, place);
    for (int d = 0; d < Dimensions; ++d) {
      first[d] = static_cast<int>(std::int64_t{side} * place[d] / parts[d]);
      count[d] = static_cast<int>(std::int64_t{side} * (place[d] + 1) / parts[d]) - first[d];
    }
  }

  /// The points that need no ghosts, and then the slabs around them.
  std::vector<sptc::Box> boxes() const {
    std::vector<sptc::Box> all(1);
    for (int d = 0; d < Dimensions; ++d) {
      all[0].begin[d] = radius;
      all[0].end[d] = radius + count[d];
    }
    for (int d = Dimensions - 1; d >= 0; --d) {
      sptc::Box below = all[0];
      sptc::Box above = all[0];
      below.end[d] = all[0].begin[d] = std::min(2 * radius, radius + count[d]);
      above.begin[d] = all[0].end[d] = std::max<std::int64_t>(below.end[d], count[d]);
      all.insert(all.end(), {below, above});
    }
    return all;
  }
};

/// The second derivative to order 8, times `factor`.
inline std::vector<double> second_derivative(double factor) {
  std::vector<double> weights{-1. / 560, 8. / 315, -1. / 5,  8. / 5,   -205. / 72,
                              8. / 5,    -1. / 5,  8. / 315, -1. / 560};
  for (double& weight : weights) weight *= factor;
  return weights;
}

/// A grey picture of a square of points, of at most 1024 pixels a side.
class Picture {
 public:
  explicit Picture(int side)
      : skip_((side + 1023) / 1024),
        size_((side + skip_ - 1) / skip_),
        pixels_(static_cast<std::size_t>(size_) * size_) {}

  /// Values far beyond 1 and -1 are white and black.
  void set(int x, int y, double value) {
    if (x % skip_ != 0 || y % skip_ != 0) return;
    pixels_[y / skip_ * size_ + x / skip_] =
        static_cast<unsigned char>(128 + 127 * std::tanh(value));
  }

  /// Collective. Rank 0 writes the pixels of all ranks.
  bool write(const std::string& path, int rank) {
    MPI_Allreduce(MPI_IN_PLACE, pixels_.data(), size_ * size_, MPI_UNSIGNED_CHAR, MPI_MAX,
                  MPI_COMM_WORLD);
    if (rank != 0) return true;
    std::ofstream file(path, std::ios::binary);
    file << "P5 " << size_ << ' ' << size_ << " 255\n"
         << std::string(pixels_.begin(), pixels_.end()) << std::flush;
    if (!file) std::cerr << "cannot write " << path << '\n';
    return file.good();
  }

 private:
  int skip_;
  int size_;
  std::vector<unsigned char> pixels_;
};

struct Program {
  std::string name;
  int least_side;
  int usual_side;
  int most_side;
  bool (*simulate)(int side, const std::string& picture, int rank);

  int main(int argc, char** argv) const {
    int rank = 0;
    bool passed = false;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    // On each node, Kokkos deals the GPUs out to the ranks.
    Kokkos::initialize(argc, argv);
    const long side = argc > 1 ? std::strtol(argv[1], nullptr, 10) : usual_side;
    if (side >= least_side && side <= most_side) {
      passed = simulate(static_cast<int>(side), argc > 2 ? argv[2] : name + ".pgm", rank);
    } else if (rank == 0) {
      std::cerr << "usage: sptc-" << name << " [POINTS A SIDE, from " << least_side << " to "
                << most_side << "] [PICTURE.pgm]\n";
    }
    Kokkos::finalize();
    MPI_Finalize();
    return passed ? 0 : 1;
  }
};
