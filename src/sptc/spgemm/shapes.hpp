// How the lanes and the shared memory of a GPU are shared among the nodes of C = A B: pure
// functions of counts.
#pragma once

#include <algorithm>

#include <sptc/spgemm/launch.hpp>

namespace sptc::detail::spgemm {

/// With so few nodes the GPU is not full, and each is given a whole thread block.
constexpr std::int64_t few_nodes = 2048;
constexpr std::int64_t sampled_nodes = 512;

/// The least that is not below the number, within these bounds.
inline int power_of_two(double number, int least, int most) {
  while (least < most && least < number) least *= 2;
  return least;
}

/// In blocks.
inline double mean_length(const Pattern& a, int block) {
  return static_cast<double>(a.entries) / static_cast<double>(std::max<std::int64_t>(a.rows, 1)) /
         block;
}

/// A lane inserts a few columns of one row of B, so that several rows are loaded at once.
inline void share_lanes(Symbolic& task) {
  const double row = mean_length(task.b, task.block);
  const double products = mean_length(task.a, task.block) * row;
  task.lanes =
      task.capacity == 0 ? 32 : power_of_two(std::max(products / 24, task.capacity / 8.0), 2, 32);
  task.lanes = std::min(task.lanes, task.capacity == 0 ? 32 : task.capacity);
  // The nodes that are left for the bitmap have met long rows.
  const bool is_left = task.capacity == 0 && task.list != nullptr;
  task.lanes_on_row = is_left ? task.lanes : power_of_two(row / 4, 1, task.lanes);
}

struct PieceShape {
  int lanes;
  int capacity;
};

/// A lane for each entry in a row of B, or more if a warp's pieces would not fit otherwise. A node
/// that is much longer than most is cut, so that it does not set the memory of all.
inline PieceShape piece_shape(const Pattern& b, const Pattern& c, int block, int longest) {
  constexpr int bytes_of_lane = 320;
  const double usual = mean_length(c, block);
  const int lanes = power_of_two(
      std::max(0.95 * mean_length(b, 1), 1.5 * usual * bytes_of_block(block) / bytes_of_lane), 4,
      32);
  const int room = lanes * bytes_of_lane / bytes_of_block(block);
  const int ample = std::max(static_cast<int>(std::min<double>(3 * usual, room)), room / 3);
  // Odd, so that the pieces of a warp begin in different banks.
  return {lanes, std::min(longest, ample) | 1};
}

}  // namespace sptc::detail::spgemm
