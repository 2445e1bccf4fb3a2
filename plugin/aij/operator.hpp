// sptc's side of one PETSc matrix: its options, a plan for each kind of product, and the copy on
// the GPU from which they are built. All of it is a cache, but for the options.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>

#include <sptc/product/plan.hpp>
#include <sptc/sparse/checksum.hpp>

#include "aij/coo.hpp"
#include "aij/dense/work.hpp"
#include "aij/halo.hpp"
#include "report/tracked.hpp"

namespace sptc::plugin {

/// A parallel matrix and its diagonal block share one. It is kept on the Mat as a composed object,
/// and must be able to start again, since PETSc sometimes drops those or swaps the data under them.
class Operator final : public Tracked {
 public:
  /// Whether it is with a dense matrix, whether it is transposed, and the precision asked for.
  using Kind = std::tuple<bool, bool, Precision>;

  explicit Operator(MatOptions options);

  /// Takes note of any change to the block that PETSc shows.
  void observe(Mat block);
  /// Also of those that it does not show, by a pass over the arrays if they are exposed. A solve
  /// needs only one such pass.
  PetscErrorCode observe_closely(Mat block);
  void values_changed();
  /// They count the changes that have been noted; one of the pattern counts for the values too.
  std::int64_t pattern_version() const { return pattern_version_; }
  std::int64_t values_version() const { return values_version_; }

  /// For this orientation and the precision in force, after `observe`.
  detail::Plan& plan(Mat block, bool transposed, bool dense = false);
  const std::map<Kind, detail::Plan>& plans() const { return plans_; }
  /// Unless a plan has a format, which may refer to it, or it was computed on the GPU.
  void release_unused_copy();

  /// Once all that a solve needs has been built. A matrix that has had new values is likely to get
  /// more, and keeps it. So does one that was computed on the GPU.
  void release_copy_unless_values_change();
  void release_memory() override;
  std::vector<Use> uses() const override;

  /// Whether it serves the off-diagonal block of a parallel matrix, which no report shows.
  bool off_diagonal = false;
  /// Until it has been given some, or has read its own.
  bool takes_options_of_source = true;
  /// Whether the program may have got the address of the values before they were watched.
  bool pointers_may_be_out = false;
  detail::CsrCopy gpu_copy;
  Halo halo;
  DenseWork dense_work;
  CooState coo;

 private:
  /// What PETSc shows of a sequential matrix's identity and changes.
  struct Version {
    PetscObjectId id = -1;
    PetscObjectState pattern = -1;
    PetscObjectState values = -1;
  };

  void pattern_changed();
  void forget_uses() override;

  Version version_;
  std::int64_t pattern_version_ = 0;
  std::int64_t values_version_ = 0;
  /// Of an exposed matrix, when it was last read; and the solve in which that was.
  std::optional<std::uint64_t> pattern_checksum_;
  std::optional<std::uint64_t> values_checksum_;
  std::int64_t read_in_solve_ = 0;
  std::map<Kind, detail::Plan> plans_;
};

using OperatorPtr = std::shared_ptr<Operator>;

/// Gives null if the matrix has none.
PetscErrorCode find_operator(Mat A, OperatorPtr* found);
/// Makes one, from the options database, if the matrix has none.
PetscErrorCode get_operator(Mat A, OperatorPtr* found);
/// Null removes it.
PetscErrorCode set_operator(Mat A, const OperatorPtr& shared);

}  // namespace sptc::plugin
