#include "stencil/exchange.hpp"

#include <algorithm>

namespace sptc::plugin {

namespace halo = detail::halo;

Exchange::Exchange(const Layout& layout, const Point& depth, unsigned regions, int fields)
    : partition_(layout.partition),
      part_(layout.part),
      depth_(depth),
      regions_(regions),
      routes_(partition_, part_, depth, regions),
      datatype_{sizeof(PetscReal), fields} {}

Exchange::~Exchange() { static_cast<void>(PetscSFDestroy(&forest_)); }

PetscErrorCode Exchange::connect(MPI_Comm comm) {
  const auto values = [&](std::int64_t points) {
    return static_cast<PetscInt>(points * datatype_.fields);
  };
  PetscSFNode* sources = nullptr;

  PetscFunctionBegin;
  PetscCall(guarded([&] { check_size(routes_, datatype_); }));
  PetscCall(PetscMalloc1(values(points_of(routes_.receives)), &sources));
  for (const halo::Message& message : messages_of(routes_.receives)) {
    const halo::Routes theirs(partition_, message.peer, depth_, regions_);
    const auto first =
        std::find_if(theirs.sends.begin(), theirs.sends.end(),
                     [&](const halo::Subarray& subarray) { return subarray.peer == part_; });
    for (PetscInt i = 0; i < values(message.count); ++i)
      sources[values(message.offset) + i] = {message.peer, values(first->offset) + i};
  }
  PetscCall(PetscSFCreate(comm, &forest_));
  // With contiguous roots and leaves, this type hands both buffers to MPI and runs no kernel.
  PetscCall(PetscSFSetType(forest_, PETSCSFBASIC));
  PetscCall(PetscSFSetGraph(forest_, values(points_of(routes_.sends)),
                            values(points_of(routes_.receives)), nullptr, PETSC_OWN_POINTER,
                            sources, PETSC_OWN_POINTER));
  PetscCall(PetscSFSetUp(forest_));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Exchange::pass_messages(bool on_gpu, const std::function<void()>& interior) {
  auto& messages = places_[latest_].messages;
  const bool staged = on_gpu && messages->staged();
  const PetscMemType memory = on_gpu && !staged ? PETSC_MEMTYPE_DEVICE : PETSC_MEMTYPE_HOST;
  PetscErrorCode status = PETSC_SUCCESS;

  PetscFunctionBegin;
  // Given the device's memory, PetscSF would wait for the interior before it sent.
  if (staged) status = logged(on_gpu, interior);
  PetscCall(guarded([&] { messages->side().wait(); }));
  PetscCall(PetscSFBcastWithMemTypeBegin(forest_, MPIU_REAL, memory, messages->send_buffer(),
                                         memory, messages->receive_buffer(), MPI_REPLACE));
  if (!staged) status = logged(on_gpu, interior);
  PetscCall(PetscSFBcastEnd(forest_, MPIU_REAL, messages->send_buffer(), messages->receive_buffer(),
                            MPI_REPLACE));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Exchange::run(MPI_Comm comm, const Executor& executor, const void* own,
                             const std::function<void()>& interior,
                             const std::function<void(const Executor&)>& frame) {
  const Cuboid& box = routes_.ghosts.inner;
  const std::int64_t row = std::int64_t{datatype_.fields} * box.extent(0);
  // An axis with several parts gives each of them messages, unless the halo has no depth there.
  const bool alone = routes_.receives.empty();
  latest_ = executor.gpu ? 1 : 0;
  auto& messages = places_[latest_].messages;
  std::shared_ptr<void>& shell = places_[latest_].ghosts;

  PetscFunctionBegin;
  if (!alone && forest_ == nullptr) PetscCall(connect(comm));
  if (!messages) {
    PetscCall(guarded([&] {
      if (routes_.ghosts.count() > 0)
        shell = executor.allocate(datatype_.bytes(routes_.ghosts.count()), nullptr);
      messages.emplace(executor, routes_, datatype_, !messages_take_gpu_memory());
    }));
  }
  const halo::GridArray ghosts(shell.get(), routes_.ghosts);
  PetscCall(guarded([&] {
    messages->pack(
        executor,
        {const_cast<void*>(own), halo::Strides{datatype_.fields, row, row * box.extent(1), 1}},
        ghosts);
  }));
  PetscCall(alone ? logged(executor.gpu, interior) : pass_messages(executor.gpu, interior));
  PetscCall(logged(executor.gpu, [&] {
    messages->unpack(executor, ghosts);
    frame(messages->side().beside(executor));
    messages->side().join(executor);
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

std::int64_t Exchange::bytes() const {
  std::int64_t sum = 0;
  for (const Buffers& place : places_) {
    if (place.messages) sum += place.messages->bytes() + datatype_.bytes(routes_.ghosts.count());
  }
  return sum;
}

void Exchange::release_buffers() {
  for (Buffers& place : places_) {
    place.messages.reset();
    place.ghosts.reset();
  }
}

}  // namespace sptc::plugin
