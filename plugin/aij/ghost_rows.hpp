// The rows of a dense matrix that the off-diagonal blocks of a sparse one need from other ranks.
#pragma once

#include <petscsf.h>

#include <vector>

#include "petsc/buffer.hpp"

namespace sptc::plugin {

/// A message has whole rows. Each copy of a row has a place of its own in the owner's buffer, so
/// that sums of them come out the same every time.
class GhostRows {
 public:
  using Work = std::function<PetscErrorCode()>;

  GhostRows() = default;
  GhostRows(const GhostRows&) = delete;
  GhostRows& operator=(const GhostRows&) = delete;
  ~GhostRows();

  /// Collective, and must come first whenever the matrix may have been assembled again.
  PetscErrorCode follow(Mat A);
  /// Must come before an exchange whenever these arguments may have changed. Ranks may differ in
  /// the first. A lack of memory is an error, unless there is a `failure` to take its message.
  PetscErrorCode reserve(bool on_gpu, PetscInt columns, int scalar_bytes = sizeof(PetscScalar),
                         std::string* failure = nullptr);
  /// By rows.
  Dense ghosts() const { return {ghosts_.data(), {moves_.columns, 1}}; }
  std::int64_t count() const { return static_cast<std::int64_t>(wanted_.size()); }

  /// Fills the ghosts from their owners' rows, and does other work meanwhile.
  PetscErrorCode fetch(const Dense& own, const Work& meanwhile);
  /// Adds the ghosts to their owners' rows, after the other work.
  PetscErrorCode add_to_owners(const Dense& own, const Work& meanwhile);

  void release_buffers();

 private:
  PetscErrorCode connect(Mat A);
  PetscErrorCode exchange(bool to_owners, const Work& meanwhile);

  std::vector<PetscInt> wanted_;
  PetscSF forest_ = nullptr;
  /// The rows that others want, and then their starts in the buffer.
  std::vector<std::int64_t> lent_;
  ScalarBuffer lent_on_gpu_;
  bool on_gpu_ = false;
  detail::spmm::Moves moves_{sizeof(PetscScalar)};
  ScalarBuffer copies_;
  ScalarBuffer ghosts_;
  /// Those two on the host, for messages that do not take the GPU's memory.
  std::array<std::vector<char>, 2> staged_;
};

}  // namespace sptc::plugin
