// A matrix's rows on this rank, as sparse products and multigrid's set-up read them.
#pragma once

#include <sptc/sparse/rank_rows.hpp>

#include "aij/operator.hpp"

namespace sptc::plugin {

/// Whether it is seqaij or mpiaij, with sptc or without; or resident; or a sequential guest.
bool can_be_factor(Mat A);

/// Borrows the matrix's arrays, or their copy on the GPU.
class FactorRows {
 public:
  FactorRows() = default;
  FactorRows(const FactorRows&) = delete;
  FactorRows& operator=(const FactorRows&) = delete;
  ~FactorRows();

  /// Starts any upload, and does not wait for it.
  PetscErrorCode fetch(Mat A, bool on_gpu);
  /// Throws if they could not be had. The ghost columns fill whole nodes of `block`.
  detail::RankRows get(const detail::Space& space, int block = 1) const;

  /// Adds all that would show another pattern.
  void add_pattern_marks(std::vector<std::int64_t>& marks) const;

 private:
  struct Block {
    OperatorPtr op;
    detail::ArrivingCsr arrays;
  };

  Mat matrix_ = nullptr;
  std::vector<Block> blocks_;
  std::vector<std::int64_t> ghosts_;
  std::vector<std::int64_t> marks_;
  std::string failure_;
};

}  // namespace sptc::plugin
