// The coordinates that a rank gave to MatSetPreallocationCOO, and the sums on the GPU that they
// call for.
#pragma once

#include <petscsf.h>

#include <array>
#include <optional>
#include <vector>

#include <sptc/sparse/coo_sums.hpp>

#include "aij/blocks.hpp"
#include "petsc/buffer.hpp"

namespace sptc::plugin {

class CooList {
 public:
  CooList(PetscCount count, bool ignores_remote_entries)
      : count_(count), ignores_remote_entries_(ignores_remote_entries) {}
  CooList(const CooList&) = delete;
  CooList& operator=(const CooList&) = delete;
  ~CooList();

  PetscCount count() const { return count_; }
  bool has_indices() const { return has_indices_; }
  /// Of global rows and columns, for the caller to fill.
  std::array<PetscInt*, 2> room_for_indices();
  void forget_indices();

  /// Collective. The values are on the GPU. If any rank lacks the room, all leave the matrix as it
  /// is and say so.
  PetscErrorCode sum_into(Mat A, const PetscScalar* values, bool adds, bool* done);
  void release_memory();

 private:
  PetscErrorCode connect(Mat A);
  PetscErrorCode plan_sums(Mat A, Mat block, bool is_diagonal, std::string* failure);
  PetscErrorCode exchange(const PetscScalar* values);
  PetscErrorCode sum_blocks(const Blocks& blocks, const PetscScalar* values, bool adds);

  PetscCount count_;
  bool ignores_remote_entries_;
  bool has_indices_ = true;
  /// The rows and then the columns as they were given, until they are first needed.
  std::unique_ptr<PetscInt[]> given_;  // NOLINT(modernize-avoid-c-arrays)
  /// From then on. The items that other ranks send come to follow this rank's own.
  std::vector<PetscInt> rows_;
  std::vector<PetscInt> columns_;
  /// From the items in other ranks' rows to those rows.
  PetscSF forest_ = nullptr;
  std::vector<std::int64_t> sent_;
  /// For the diagonal block, and the other.
  std::array<std::optional<detail::CooSums>, 2> sums_;
  std::array<std::int64_t, 2> entries_{};
  ScalarBuffer sent_items_;
  ScalarBuffer sent_values_;
  ScalarBuffer received_values_;
  ScalarBuffer block_values_;
};

}  // namespace sptc::plugin
