// A level's operator, restriction or interpolation, applied to the arrays of a cycle.
#pragma once

#include <sptc/multigrid/work_matrix.hpp>

#include "aij/operator.hpp"
#include "pc/several_products.hpp"
#include "pc/vectors.hpp"
#include "petsc/spaces.hpp"

namespace sptc::plugin {

/// All that shows a change of the matrix to this rank.
using Fingerprint = std::vector<std::int64_t>;
PetscErrorCode add_fingerprint(Mat A, Fingerprint* patterns, Fingerprint* values);

/// The copies on the GPU of those matrices that a cycle multiplies itself travel while the body
/// builds from the ones that have arrived. Any may be null.
PetscErrorCode while_uploading(const std::vector<Mat>& matrices, bool on_gpu,
                               const std::function<PetscErrorCode()>& body);

/// An aijsptc matrix, also inside a maij one, is copied into formats that do the update in the same
/// kernel. Any other type, and a matrix with a method or precision of its own, is multiplied by
/// PETSc.
class LevelProduct final : public multigrid::Operator, public KokkosMemoryHolder {
 public:
  LevelProduct() = default;
  ~LevelProduct() override;

  /// Collective. Does nothing if nothing has changed. If memory runs out, `failure` says so.
  PetscErrorCode prepare(Mat A, bool transposed, const CycleArrays& arrays,
                         const multigrid::Storage& storage, std::string* failure);
  /// Collective. The transpose of a parallel matrix takes no weights and no widening.
  void apply(const detail::Space& space, const Operands& operands) override;

  /// Collective, after `prepare`, for one that `is_own`.
  PetscErrorCode prepare_blocks(int width, Method method, std::string* failure);
  void apply_to_block(const detail::Space& space,
                      const multigrid::BlockOperands& operands) override;
  void release_blocks() { blocks_.reset(); }
  std::string describe_blocks() const { return blocks_ ? blocks_->describe() : ""; }

  bool is_own() const { return own_; }
  std::string describe() const;
  void release_memory() override;

 private:
  PetscErrorCode copy_blocks(Mat of_field, int fields, bool same_pattern, std::string* failure);
  PetscErrorCode share_format(Mat block, plugin::Operator& op, bool* is_shared);
  void copy_resident(bool same_pattern, std::string* failure);
  PetscErrorCode multiply(const detail::Space& space, const Operands& operands);

  Mat matrix_ = nullptr;
  bool transposed_ = false;
  bool own_ = false;
  bool parallel_ = false;
  CycleArrays arrays_;
  multigrid::Storage storage_;
  Fingerprint patterns_;
  Fingerprint values_;
  PetscLogDouble entries_ = 0;
  /// A resident matrix may share its own.
  std::shared_ptr<multigrid::WorkMatrix> diagonal_ = std::make_shared<multigrid::WorkMatrix>();
  multigrid::WorkMatrix off_diagonal_;
  GhostRows ghosts_;
  std::optional<SeveralProducts> blocks_;
  /// For PETSc's product.
  HeldVec x_;
  HeldVec y_;
};

}  // namespace sptc::plugin
