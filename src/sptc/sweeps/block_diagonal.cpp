#include <sptc/sweeps/block_diagonal.hpp>

#include <sptc/core/pooled_patterns.hpp>

namespace sptc::detail::sweeps {

BlockDiagonal::BlockDiagonal(const Space& space, const std::vector<std::int32_t>& sizes,
                             const double* entries) {
  std::vector<Block> blocks;
  std::vector<std::int32_t> of_rows;
  std::int64_t count = 0;
  for (const std::int32_t size : sizes) {
    const auto first_row = static_cast<std::int32_t>(of_rows.size());
    of_rows.insert(of_rows.end(), size, static_cast<std::int32_t>(blocks.size()));
    blocks.push_back({count, first_row, size});
    count += std::int64_t{size} * size;
  }
  blocks_ = {space, blocks};
  blocks_of_rows_ = {space, of_rows};
  entries_ = {space, count};
  copy_to_space(space, entries_.data(), entries, entries_.bytes());
}

void BlockDiagonal::multiply(const Space& space, bool transposed, const double* x,
                             double* y) const {
  const Block* blocks = blocks_.data();
  const std::int32_t* block_of = blocks_of_rows_.data();
  const double* entries = entries_.data();
  for_each(
      space, "sptc::sweep::blocks", blocks_of_rows_.size(), KOKKOS_LAMBDA(std::int64_t row) {
        const Block block = blocks[block_of[row]];
        const std::int64_t i = row - block.first_row;
        double sum = 0;
        for (std::int64_t j = 0; j < block.size; ++j)
          sum +=
              entries[block.first_entry + (transposed ? i * block.size + j : j * block.size + i)] *
              x[block.first_row + j];
        y[row] = sum;
      });
}

}  // namespace sptc::detail::sweeps
