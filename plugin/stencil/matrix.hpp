// What a stencilsptc matrix holds.
#pragma once

#include <utility>

#include <sptc/stencil/matrix/choice.hpp>
#include <sptc/stencil/matrix/listed_product.hpp>

#include "report/tracked.hpp"
#include "stencil/block_format.hpp"
#include "stencil/exchange.hpp"

namespace sptc::plugin {

/// A value that was set in another rank's row.
struct Stashed {
  Point point;
  Coupling coupling;
  InsertMode mode;
  double value;
};

/// Values that were set since the last assembly.
struct Pending {
  /// For each point, in the couplings that were touched.
  std::map<Coupling, std::vector<double>> values;
  /// By a column's place in the latest call for each field, since the next is likely to be the
  /// same.
  std::vector<std::pair<Coupling, double*>> recent;
  /// Calls for one row that follow each other count their places as one call would.
  PetscInt latest_row = -1;
  std::size_t next_place = 0;
  std::vector<Stashed> stash;
  /// In this rank's rows, but beyond the reach.
  std::vector<Stashed> far;
};

/// What MatSetOption has said.
struct Settings {
  /// Of entries outside the pattern. Until told, it takes those within its reach.
  enum class NewEntries { unsaid, taken, ignored, refused };

  NewEntries new_entries = NewEntries::unsaid;
  bool row_oriented = true;
  bool ignores_other_ranks = false;
  /// For an aij matrix that takes its place.
  std::vector<std::pair<MatOption, PetscBool>> calls;
};

/// Those in this rank's diagonal block that the other ranks have not heard of. If they reach
/// further, they have made a coupling that the others lack.
enum class BlockEdits { none, unshared, reach_further };

/// An aij matrix that follows the entries, for whatever needs one.
struct AssembledCopy {
  Mat matrix = nullptr;
  std::int64_t version = -1;
  std::size_t couplings = 0;
  PetscObjectState state = 0;  ///< of the copy, when it was last filled or read
};

/// What the host's kernels take for a PetscReal.
using ListedReal = std::conditional_t<sizeof(PetscReal) == sizeof(float), float, double>;

/// One kind of product, ready to run unless the entries have changed.
struct ReadyProduct {
  bool is_ready() const { return product || listed || (format && format->exists()); }
  void drop() {
    product.reset();
    format.reset();
    listed.reset();
  }

  /// There is none if the rows are listed, or on one rank if a format does all the products.
  std::optional<detail::stencil::MatrixProduct> product;
  detail::stencil::FormatPays format_pays = detail::stencil::FormatPays::never;
  std::optional<BlockFormat> format;
  std::optional<detail::stencil::ListedProduct<ListedReal>> listed;
  std::string stored;  ///< in words
  Exchange* exchange = nullptr;
  PetscLogDouble flops = 0;
  /// Of a fused product: the time step, and the polynomial of a forward Euler step.
  double step = 0;
  std::vector<double> polynomial;
  Report report;  ///< its counts and time; all of it once the product is gone
};

class StencilMatrix final : public Tracked {
 public:
  /// Whether it is transposed, the precision, whether it is on the GPU, and the degree.
  using Kind = std::tuple<bool, Precision, bool, int>;

  /// How many there are.
  static inline int alive = 0;

  explicit StencilMatrix(const MatOptions& options) : Tracked(options) { ++alive; }
  ~StencilMatrix() override;

  std::vector<Use> uses() const override;
  void release_memory() override;

  /// Forgets all that was derived from the entries.
  void changed();
  bool block_was_edited() const {
    Mat block = diagonal_block.matrix;
    return block != nullptr && block->assembled == PETSC_TRUE &&
           object(block)->state != diagonal_block.state;
  }
  void take_block_edits();
  Exchange& exchange(const Point& depth, unsigned regions, int fields);

  Grid grid;
  /// All ranks have the same couplings, and none of them is zero everywhere.
  Entries entries;
  /// The entries that an assembled copy has, zeros too.
  std::set<Coupling> pattern;
  int reach = 0;  ///< no offset may be longer
  Settings settings;
  Pending pending;
  BlockEdits block_edits = BlockEdits::none;

  std::int64_t version = 0;
  std::map<Kind, ReadyProduct> products;
  /// The plain and the transposed one, while they are listed and nothing watches them.
  std::array<ReadyProduct*, 2> shortcuts{};
  AssembledCopy whole;
  AssembledCopy diagonal_block;
  /// The DMDA's way of showing entries, if it gave the matrix one.
  PetscErrorCode (*view_in_order)(Mat, PetscViewer) = nullptr;
  /// What MatGetRow lends.
  std::vector<PetscInt> row_columns;
  std::vector<PetscScalar> row_values;

 private:
  void forget_uses() override {
    shortcuts = {};
    products.clear();
  }

  std::map<std::tuple<int, int, int, unsigned, int>, Exchange> exchanges_;
};

bool is_stencilsptc(Mat A);
/// Whether it is stencilsptc or aijsptc. It may be null.
bool has_our_type(Mat A);
inline StencilMatrix& stencil_of(Mat A) {
  auto& matrix = *static_cast<StencilMatrix*>(A->data);
  if (matrix.block_was_edited()) matrix.take_block_edits();
  return matrix;
}
inline MPI_Comm comm_of(Mat A) { return PetscObjectComm(object(A)); }

/// Collective, after any change of the entries: restores what StencilMatrix promises of them.
PetscErrorCode accept_entries(Mat A);

/// Collective, before work that needs all ranks to have the same couplings and version.
PetscErrorCode share_block_edits(Mat A);

/// The entries of I + step * A.
Entries euler_step(const StencilMatrix& matrix, double step);

/// Collective. Continues functions on the rank's box into its halo.
PetscErrorCode extend(Mat A, const Point& depth, Entries* functions);

}  // namespace sptc::plugin
