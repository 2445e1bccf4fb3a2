#include "aij/ghost_rows.hpp"

#include "petsc/ranks.hpp"
#include "petsc/spaces.hpp"

namespace sptc::plugin {

GhostRows::~GhostRows() { static_cast<void>(PetscSFDestroy(&forest_)); }

PetscErrorCode GhostRows::connect(Mat A) {
  const PetscInt* wishes = nullptr;
  std::vector<std::int64_t> starts{0};

  PetscFunctionBegin;
  PetscCall(PetscSFDestroy(&forest_));
  PetscCall(PetscSFCreate(PetscObjectComm(object(A)), &forest_));
  PetscCall(PetscSFSetType(forest_, PETSCSFBASIC));
  PetscCall(PetscSFSetGraphLayout(forest_, A->cmap, static_cast<PetscInt>(count()), nullptr,
                                  PETSC_COPY_VALUES, wanted_.data()));
  PetscCall(PetscSFComputeDegreeBegin(forest_, &wishes));
  PetscCall(PetscSFComputeDegreeEnd(forest_, &wishes));
  lent_.clear();
  for (PetscInt row = 0; row < A->cmap->n; ++row) {
    if (wishes[row] == 0) continue;
    lent_.push_back(row);
    starts.push_back(starts.back() + wishes[row]);
  }
  moves_.count = static_cast<std::int64_t>(lent_.size());
  lent_.insert(lent_.end(), starts.begin(), starts.end());
  lent_on_gpu_ = {};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GhostRows::follow(Mat A) {
  Mat off_diagonal = nullptr;
  const PetscInt* wanted = nullptr;

  PetscFunctionBegin;
  PetscCall(MatMPIAIJGetSeqAIJ(A, nullptr, &off_diagonal, &wanted));
  const PetscInt* end = wanted + off_diagonal->cmap->n;
  bool changed = forest_ == nullptr || !std::equal(wanted, end, wanted_.begin(), wanted_.end());
  PetscCall(on_any_rank(A, &changed));
  if (changed) {
    wanted_.assign(wanted, end);
    PetscCall(connect(A));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GhostRows::reserve(bool on_gpu, PetscInt columns, int scalar_bytes,
                                  std::string* failure) {
  constexpr int index_bytes = sizeof(std::int64_t);
  const auto indices = static_cast<std::int64_t>(lent_.size());

  PetscFunctionBegin;
  if (std::exchange(on_gpu_, on_gpu) != on_gpu) copies_ = ghosts_ = {};
  if (on_gpu && lent_on_gpu_.data() == nullptr) {
    PetscCall(lent_on_gpu_.reserve(true, indices, index_bytes, failure));
    if (lent_on_gpu_.data() != nullptr)
      PetscCall(copy_to_gpu(lent_on_gpu_.data(), lent_.data(), indices * index_bytes));
  }
  moves_.scalar_bytes = scalar_bytes;
  moves_.columns = columns;
  moves_.rows = on_gpu ? static_cast<const std::int64_t*>(lent_on_gpu_.data()) : lent_.data();
  moves_.starts = moves_.rows != nullptr ? moves_.rows + moves_.count : nullptr;
  PetscCall(copies_.reserve(on_gpu, lent_.back() * columns, scalar_bytes, failure));
  PetscCall(ghosts_.reserve(on_gpu, count() * columns, scalar_bytes, failure));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GhostRows::exchange(bool to_owners, const Work& meanwhile) {
  const bool is_staged = on_gpu_ && !(is_real_gpu(true) && messages_take_gpu_memory());
  const PetscMemType memory = on_gpu_ && !is_staged ? PETSC_MEMTYPE_DEVICE : PETSC_MEMTYPE_HOST;
  const std::int64_t row_bytes = moves_.columns * moves_.scalar_bytes;
  const std::array<std::int64_t, 2> bytes{lent_.back() * row_bytes, count() * row_bytes};
  const std::array buffers{copies_.data(), ghosts_.data()};
  const std::size_t sent = to_owners ? 1 : 0;
  PetscSF places = nullptr;
  MPI_Datatype row = moves_.scalar_bytes == 4 ? MPI_FLOAT : MPI_DOUBLE;
  for (std::size_t i = 0; i < staged_.size() && is_staged; ++i) staged_[i].resize(bytes[i]);
  void* copies = is_staged ? staged_[0].data() : buffers[0];
  void* ghosts = is_staged ? staged_[1].data() : buffers[1];

  PetscFunctionBegin;
  PetscCall(PetscSFGetMultiSF(forest_, &places));
  if (moves_.columns > 1) {
    PetscCallMPI(MPI_Type_contiguous(static_cast<int>(moves_.columns), row, &row));
    PetscCallMPI(MPI_Type_commit(&row));
  }
  // Kernels may still be reading the buffer that receives.
  if (memory == PETSC_MEMTYPE_HOST || receives_before_waiting) detail::wait_for(space_of(on_gpu_));
  if (is_staged) PetscCall(copy_from_gpu(staged_[sent].data(), buffers[sent], bytes[sent]));
  PetscCall(
      to_owners
          ? PetscSFReduceWithMemTypeBegin(places, row, memory, ghosts, memory, copies, MPI_REPLACE)
          : PetscSFBcastWithMemTypeBegin(places, row, memory, copies, memory, ghosts, MPI_REPLACE));
  // Even after an error the messages are completed, so that no other rank waits for them.
  const PetscErrorCode status = meanwhile();
  PetscCall(to_owners ? PetscSFReduceEnd(places, row, ghosts, copies, MPI_REPLACE)
                      : PetscSFBcastEnd(places, row, copies, ghosts, MPI_REPLACE));
  if (moves_.columns > 1) PetscCallMPI(MPI_Type_free(&row));
  PetscCall(status);
  if (is_staged)
    PetscCall(copy_to_gpu(buffers[1 - sent], staged_[1 - sent].data(), bytes[1 - sent]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GhostRows::fetch(const Dense& own, const Work& meanwhile) {
  PetscFunctionBegin;
  PetscCall(logged(on_gpu_, [&] {
    copy_rows(space_of(on_gpu_), moves_, own, {copies_.data(), ghosts().strides});
  }));
  PetscCall(exchange(false, meanwhile));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GhostRows::add_to_owners(const Dense& own, const Work& meanwhile) {
  PetscFunctionBegin;
  PetscCall(exchange(true, meanwhile));
  PetscCall(logged(on_gpu_, [&] {
    add_rows(space_of(on_gpu_), moves_, own, {copies_.data(), ghosts().strides});
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void GhostRows::release_buffers() {
  lent_on_gpu_ = {};
  copies_ = {};
  ghosts_ = {};
}

}  // namespace sptc::plugin
