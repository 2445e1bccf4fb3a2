// The entries that aijsptc puts into a matrix's function table.
#pragma once

#include <tuple>

#include "aijsptc.hpp"
#include "block_product.hpp"
#include "check.hpp"
#include "cusparse_faults.hpp"
#include "dense/products.hpp"
#include "derived.hpp"
#include "factors.hpp"
#include "fences.hpp"
#include "host_arrays.hpp"
#include "host_products.hpp"
#include "host_vectors.hpp"
#include "inherited.hpp"
#include "kokkos_faults.hpp"
#include "summary.hpp"
#include "wrap.hpp"

namespace sptc::plugin {

/// There is one set for each parent type, so that each entry knows the function that it displaced
/// whatever PETSc later does to the matrix's name or composed objects.
template <bool Parallel, bool OnGpu>
class Hooks {
 public:
  static constexpr const char* parent_type =
      Parallel ? (OnGpu ? gpu_types.mpi_mat : MATMPIAIJ) : (OnGpu ? gpu_types.seq_mat : MATSEQAIJ);

  static bool installed(Mat A) {
    return A->ops->mult == mult<false> && !(OnGpu && is_bound_to_host(A));
  }

  /// That of a sequential matrix, or of a parallel one's blocks once they are attached.
  static Parent block_parent() { return {Hooks<false, OnGpu>::parent_, OnGpu}; }

  /// Leaves alone any entry that the program has set itself.
  static PetscErrorCode install(Mat A) {
    PetscFunctionBegin;
    PetscCall(learn_parent());
    const auto replace = [A](auto slot, auto hook) { replace_entry(A, slot, hook); };
    replace(&_MatOps::mult, mult<false>);
    replace(&_MatOps::multtranspose, mult<true>);
    replace(&_MatOps::multadd, multadd<false>);
    replace(&_MatOps::multtransposeadd, multadd<true>);
    PetscCall(wrap<view>(A->ops->view));
    replace(&_MatOps::destroy, destroy);
    replace(&_MatOps::transpose, transpose);
    replace(&_MatOps::duplicate, duplicate);
    replace(&_MatOps::getmultiprocblock, get_block_of_ranks);
    replace_deriving<&_MatOps::permute, &_MatOps::createsubmatrix>(A);
    // GAMG reads its graph row by row.
    if constexpr (on_kokkos) replace_deriving<&_MatOps::creategraph>(A);
    replace(&_MatOps::axpy, axpy);
    replace(&_MatOps::createsubmatrices, derive_many<&_MatOps::createsubmatrices>);
    replace(&_MatOps::createsubmatricesmpi, derive_many<&_MatOps::createsubmatricesmpi>);
    replace(&_MatOps::creatempimatconcatenateseqmat, concatenate);
    replace(&_MatOps::productsetfromoptions, choose_product);
    if (A->ops->setfromoptions == parent_.setfromoptions) A->ops->setfromoptions = set_from_options;
    if constexpr (Parallel) {
      replace(&_MatOps::assemblyend, end_assembly);
      replace(&_MatOps::getdiagonalblock, get_diagonal_block);
    } else {
      PetscCall(PetscObjectComposeFunction(object(A), "MatRetrieveValues_C", retrieve_values));
    }
    if constexpr (on_kokkos && !Parallel) replace(&_MatOps::assemblyend, end_block_assembly);
    if constexpr (on_kokkos && !Parallel) factor_in_place_on_host(A);
    if constexpr (on_kokkos) PetscCall(spare_fences(A, Parallel));
    if constexpr (on_kokkos) PetscCall(offer_host_products(A, parent_type));
    if constexpr (OnGpu) PetscCall(fetch_before_reading(A, Parallel));
    if constexpr (OnGpu) PetscCall(watch_for_colourings(A));
    if constexpr (OnGpu && !on_kokkos) replace(&_MatOps::bindtocpu, bind_to_host);
    if constexpr (OnGpu && !on_kokkos)
      PetscCall((Parallel ? renew_transposed_mergers(A)
                          : wrap<zero_newest_values, 4>(A->ops->zeroentries)));
    if constexpr (OnGpu && !Parallel) {
      PetscCall(accept_host_vectors(A));
      if constexpr (!PetscDefined(USE_COMPLEX)) {
        replace(&_MatOps::multhermitiantranspose, mult<true>);
        replace(&_MatOps::multhermitiantransposeadd, multadd<true>);
      }
    }
    // Where only some factors of a product are ours, PETSc looks its function up by these names.
    const std::string type = parent_type;
    const std::string two_types = type + "_" + type;
    for (const std::string& name : {product_name(type, type), product_name(type, two_types)})
      PetscCall(PetscObjectComposeFunction(object(A), name.c_str(), choose_product));
    PetscCall(offer_dense_products(A, parent_type, true));
    if (Parallel && A->assembled == PETSC_TRUE) PetscCall(attach_blocks(A));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  static PetscErrorCode learn_parent() {
    const PlainScope plain;
    Mat model = nullptr;

    PetscFunctionBegin;
    if (parent_.mult != nullptr) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(MatCreate(PETSC_COMM_SELF, &model));
    PetscCall(MatSetOptionsPrefix(model, "sptc_model_"));
    PetscCall(MatSetSizes(model, 0, 0, 0, 0));
    PetscCall(MatSetType(model, parent_type));
    parent_ = *model->ops;
    PetscCall(
        PetscObjectQueryFunction(object(model), "MatRetrieveValues_C", &parent_retrieve_values_));
    PetscCall(MatDestroy(&model));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

 private:
  static constexpr bool on_kokkos = OnGpu && !SPTC_PETSC_ON_CUSPARSE;

  template <class Slot, class Hook>
  static void replace_entry(Mat A, Slot slot, Hook hook) {
    if (parent_.*slot != nullptr && (*A->ops).*slot == parent_.*slot) (*A->ops).*slot = hook;
  }

  template <auto... Slots>
  static void replace_deriving(Mat A) {
    (replace_entry(A, Slots, deriving<Slots>(parent_.*Slots)), ...);
  }

  template <auto Slot, class... Arguments>
  static auto deriving(PetscErrorCode (* /*displaced*/)(Mat, Arguments...)) {
    return &derive<Slot, Arguments...>;
  }

  /// PETSc's parallel product starts the halo exchange, calls the diagonal block, finishes the
  /// exchange and calls the other block; so a kernel that does not wait overlaps the exchange.
  static PetscErrorCode run(const VectorProduct& p) {
    PetscFunctionBegin;
    if constexpr (Parallel) {
      PetscCall(attach_blocks(p.A));
      PetscCall(parent_product({parent_, OnGpu}, p.A, p.transposed, p.x, p.addend, p.y));
    } else {
      PetscCall(block_product({parent_, OnGpu}, p.A, p.transposed, p.x, p.addend, p.y));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  template <bool Transposed>
  static PetscErrorCode multadd(Mat A, Vec x, Vec addend, Vec y) {
    const VectorProduct product{A, Transposed, x, addend, y};
    OperatorPtr op;

    PetscFunctionBegin;
    PetscCall(get_operator(A, &op));
    PetscCall(wants_check(*op) ? run_checked(*op, product, [&] { return run(product); })
                               : run(product));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  template <bool Transposed>
  static PetscErrorCode mult(Mat A, Vec x, Vec y) {
    return multadd<Transposed>(A, x, nullptr, y);
  }

  /// aijcusparse fills in its table anew, either way.
  static PetscErrorCode bind_to_host(Mat A, PetscBool bound) {
    PetscFunctionBegin;
    PetscCall(parent_.bindtocpu(A, bound));
    if (bound == PETSC_TRUE || A->factortype != MAT_FACTOR_NONE) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(note_values_on_host(A));
    PetscCall(install(A));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  static PetscErrorCode end_assembly(Mat A, MatAssemblyType mode) {
    PetscFunctionBegin;
    // Other ranks' entries are inserted now.
    if constexpr (on_kokkos) PetscCall(before_inserting(A));
    PetscCall(parent_.assemblyend(A, mode));
    if (on_kokkos && mode == MAT_FINAL_ASSEMBLY) PetscCall(after_assembling(A));
    if (mode == MAT_FINAL_ASSEMBLY && installed(A)) PetscCall(attach_blocks(A));
    // A DMDA gives its parallel matrices a view of its own once they are made.
    PetscCall(wrap<view>(A->ops->view));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  static PetscErrorCode end_block_assembly(Mat A, MatAssemblyType mode) {
    PetscFunctionBegin;
    if (mode == MAT_FINAL_ASSEMBLY) PetscCall(before_assembling(A));
    PetscCall(parent_.assemblyend(A, mode));
    if (mode == MAT_FINAL_ASSEMBLY) PetscCall(after_assembling(A));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  static PetscErrorCode get_diagonal_block(Mat A, Mat* block) {
    PetscFunctionBegin;
    if (A->assembled == PETSC_TRUE && installed(A)) PetscCall(attach_blocks(A));
    PetscCall(parent_.getdiagonalblock(A, block));
    // Block Jacobi takes from it the type of the vectors that stand for local parts.
    if (on_kokkos && std::string_view(A->defaultvectype) == VECCUDA)
      PetscCall(MatSetVecType(*block, VECCUDA));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  /// An operation whose last argument is a matrix made from A; it may be A itself, remade.
  template <auto Slot, class... Arguments>
  static PetscErrorCode derive(Mat A, Arguments... arguments) {
    Heritage heritage;

    PetscFunctionBegin;
    PetscCall(heritage.take_from(A));
    PetscCall((parent_.*Slot)(A, arguments...));
    PetscCall(heritage.pass_to(*std::get<sizeof...(Arguments) - 1>(std::tie(arguments...))));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  static PetscErrorCode duplicate(Mat A, MatDuplicateOption option, Mat* made) {
    return is_hashing(A) ? duplicate_unassembled(A, made)
                         : derive<&_MatOps::duplicate>(A, option, made);
  }

  static PetscErrorCode get_block_of_ranks(Mat A, MPI_Comm comm, MatReuse reuse, Mat* block) {
    PetscFunctionBegin;
    PetscCall(fetch_values(A));
    PetscCall(derive<&_MatOps::getmultiprocblock>(A, comm, reuse, block));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  static PetscErrorCode transpose(Mat A, MatReuse reuse, Mat* transposed) {
    Heritage heritage;
    const Traits traits(A, true);
    const _MatOps* table = &parent_;

    PetscFunctionBegin;
    PetscCall(heritage.take_from(A));
    // aijkokkos takes its empty cache for the transpose of a matrix of order zero.
    if (on_kokkos && !Parallel && A->rmap->n + A->cmap->n == 0) PetscCall(find_host_table(&table));
    PetscCall(table->transpose(A, reuse, transposed));
    if (on_kokkos && reuse != MAT_REUSE_MATRIX) PetscCall(traits.give_to(*transposed));
    PetscCall(note_values_on_host(*transposed));
    PetscCall(heritage.pass_to(*transposed));
    PetscCall(note_derived_on_gpu(*transposed));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  template <auto Slot>
  static PetscErrorCode derive_many(Mat A, PetscInt count, const IS* rows, const IS* columns,
                                    MatReuse reuse, Mat** parts) {
    Heritage heritage;

    PetscFunctionBegin;
    PetscCall(heritage.take_from(A));
    PetscCall((parent_.*Slot)(A, count, rows, columns, reuse, parts));
    for (PetscInt i = 0; i < count; ++i) PetscCall(heritage.pass_to((*parts)[i]));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  static PetscErrorCode concatenate(MPI_Comm comm, Mat A, PetscInt columns, MatReuse reuse,
                                    Mat* whole) {
    Heritage heritage;

    PetscFunctionBegin;
    PetscCall(heritage.take_from(A));
    PetscCall(parent_.creatempimatconcatenateseqmat(comm, A, columns, reuse, whole));
    PetscCall(heritage.pass_to(*whole));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  /// Given another pattern, PETSc may put a new matrix in Y's place.
  static PetscErrorCode axpy(Mat Y, PetscScalar factor, Mat X, MatStructure structure) {
    Heritage heritage;
    const Traits traits(Y, false);

    PetscFunctionBegin;
    PetscCall(heritage.take_from(Y));
    const PetscObjectId before = object(Y)->id;
    PetscCall(parent_.axpy(Y, factor, X, structure));
    PetscCall(heritage.pass_to(Y));
    if (object(Y)->id == before) PetscFunctionReturn(PETSC_SUCCESS);
    if (on_kokkos) PetscCall(traits.give_to(Y));
    PetscCall(note_derived_on_gpu(Y));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  static PetscErrorCode choose_product(Mat C) {
    PetscFunctionBegin;
    // aijkokkos ignores MAT_FORCE_DIAGONAL_ENTRIES.
    if (on_kokkos && C->force_diagonals == PETSC_TRUE && C->product->type != MATPRODUCT_ABC)
      PetscFunctionReturn(choose_host_product(C));
    PetscCall(parent_.productsetfromoptions(C));
    PetscCall(adopt_after_symbolic_product(C));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  /// PETSc does not raise the matrix's state for this.
  static PetscErrorCode retrieve_values(Mat A) {
    OperatorPtr op;

    PetscFunctionBegin;
    PetscCall(parent_retrieve_values_(A));
    if constexpr (OnGpu) {
      // Nor does it tell the GPU's copy.
      PetscScalar* values = nullptr;
      PetscCall(MatSeqAIJGetArrayWrite(A, &values));
      PetscCall(MatSeqAIJRestoreArrayWrite(A, &values));
    }
    PetscCall(find_operator(A, &op));
    if (op) {
      op->values_changed();
      ++op->silent_changes;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  static PetscErrorCode set_from_options(Mat A, OptionItems items) {
    PetscFunctionBegin;
    if (parent_.setfromoptions != nullptr) PetscCall(parent_.setfromoptions(A, items));
    PetscCall(update_options(A, items));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  static PetscErrorCode view(PetscErrorCode (*displaced)(Mat, PetscViewer), Mat A,
                             PetscViewer viewer) {
    bool wanted = false;
    OperatorPtr op;

    PetscFunctionBegin;
    PetscCall(displaced(A, viewer));
    PetscCall(wants_report(viewer, &wanted));
    if (!wanted || !installed(A) || A->factortype != MAT_FACTOR_NONE)
      PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(get_operator(A, &op));
    if (op->plans().empty() && A->assembled == PETSC_TRUE) PetscCall(prepare(A));
    PetscCall(view_reports(*op, viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  static PetscErrorCode prepare(Mat A) {
    PetscFunctionBegin;
    if constexpr (Parallel) {
      Mat block = nullptr;
      PetscCall(MatGetDiagonalBlock(A, &block));
      if (Hooks<false, OnGpu>::installed(block)) PetscCall(Hooks<false, OnGpu>::prepare(block));
    } else {
      PetscCall(prepare_block({parent_, OnGpu}, A));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  /// Also runs when the matrix changes type.
  static PetscErrorCode destroy(Mat A) {
    PetscFunctionBegin;
    PetscCall(set_operator(A, nullptr));
    PetscCall(offer_dense_products(A, parent_type, false));
    PetscCall(parent_.destroy(A));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  friend class Hooks<!Parallel, OnGpu>;

  static inline _MatOps parent_{};
  static inline PetscErrorCode (*parent_retrieve_values_)(Mat) = nullptr;
};

}  // namespace sptc::plugin
