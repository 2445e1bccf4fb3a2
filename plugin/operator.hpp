// sptc's side of one PETSc matrix: its options, and a plan for each kind of product.
#pragma once

#include <map>
#include <memory>
#include <string>

#include <sptc/spmv/plan.hpp>

#include "petsc_versions.hpp"

namespace sptc::plugin {

/// A parallel matrix and its diagonal block share one. It is kept on the Mat as a composed object,
/// and must be able to start again, since PETSc sometimes drops those or swaps the data under them.
class Operator {
 public:
  /// What PETSc shows of a sequential matrix's identity and changes.
  struct Version {
    PetscObjectId id = -1;
    PetscObjectState pattern = -1;
    PetscObjectState values = -1;
  };

  /// Whether it is transposed, and the precision asked for.
  using Kind = std::pair<bool, Precision>;

  explicit Operator(Options options);
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  ~Operator();

  const Options& options() const { return options_; }
  void set_options(const Options& options);

  /// The plan for this orientation and the precision in force, told of any change to the block.
  detail::Plan& plan(Mat block, bool transposed);
  const std::map<Kind, detail::Plan>& plans() const { return plans_; }
  void values_changed();
  void release_formats();

  /// Notes how the summary is to name the matrix, the first time that it is called.
  void name_after(Mat A);
  const std::string& label() const { return label_; }

  /// Whether it serves the off-diagonal block of a parallel matrix, which no report shows.
  bool off_diagonal = false;
  /// Products for which host vectors were copied to the GPU and back.
  std::int64_t staged_products = 0;

 private:
  Options options_;
  std::string label_;
  Version version_;
  std::map<Kind, detail::Plan> plans_;
};

using OperatorPtr = std::shared_ptr<Operator>;

/// Gives null if the matrix has none.
PetscErrorCode find_operator(Mat A, OperatorPtr* found);
/// Makes one, from the options database, if the matrix has none.
PetscErrorCode get_operator(Mat A, OperatorPtr* found);
/// Null removes it.
PetscErrorCode set_operator(Mat A, const OperatorPtr& shared);

/// While one lives, all products use its precision; `native` changes nothing.
class NarrowScope {
 public:
  explicit NarrowScope(Precision precision);
  NarrowScope(const NarrowScope&) = delete;
  NarrowScope& operator=(const NarrowScope&) = delete;
  ~NarrowScope();

 private:
  Precision outer_;
};

/// Whether products at this precision may be less accurate than PetscScalar's own.
bool is_narrow(Precision precision);

}  // namespace sptc::plugin
