#include "stencil/exchange.hpp"

namespace sptc::plugin {

namespace halo = detail::halo;

Exchange::Exchange(const Layout& layout, const Point& depth, unsigned regions, int fields)
    : partition_(layout.partition),
      part_(layout.part),
      depth_(depth),
      regions_(regions),
      routes_(partition_, part_, depth, regions),
      cargo_{sizeof(PetscReal), fields} {}

Exchange::~Exchange() { static_cast<void>(PetscSFDestroy(&forest_)); }

PetscErrorCode Exchange::connect(MPI_Comm comm) {
  const auto values = [&](std::int64_t points) {
    return static_cast<PetscInt>(points * cargo_.fields);
  };
  PetscSFNode* sources = nullptr;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(values(points_of(routes_.receives)), &sources));
  for (const halo::Message& message : messages_of(routes_.receives)) {
    const halo::Routes theirs(partition_, message.peer, depth_, regions_);
    const auto first =
        std::find_if(theirs.sends.begin(), theirs.sends.end(),
                     [&](const halo::Parcel& parcel) { return parcel.peer == part_; });
    for (PetscInt i = 0; i < values(message.count); ++i)
      sources[values(message.offset) + i] = {message.peer, values(first->offset) + i};
  }
  PetscCall(PetscSFCreate(comm, &forest_));
  PetscCall(PetscSFSetGraph(forest_, values(points_of(routes_.sends)),
                            values(points_of(routes_.receives)), nullptr, PETSC_OWN_POINTER,
                            sources, PETSC_OWN_POINTER));
  PetscCall(PetscSFSetFromOptions(forest_));
  PetscCall(PetscSFSetUp(forest_));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Exchange::begin(MPI_Comm comm, const Executor& executor, const void* own) {
  const Cuboid& box = routes_.ghosts.inner;
  const std::int64_t row = std::int64_t{cargo_.fields} * box.extent(0);
  const PetscMemType memory = executor.gpu ? PETSC_MEMTYPE_DEVICE : PETSC_MEMTYPE_HOST;

  PetscFunctionBegin;
  if (!ghosts_) {
    PetscCall(guarded([&] {
      check_size(routes_, cargo_);
      // Never empty, so that each has an address.
      const auto buffer = [&](std::int64_t points) {
        return executor.allocate(cargo_.bytes(std::max<std::int64_t>(points, 1)), nullptr);
      };
      outbox_ = buffer(points_of(routes_.sends));
      inbox_ = buffer(points_of(routes_.receives));
      ghosts_ = buffer(routes_.ghosts.count());
    }));
  }
  if (forest_ == nullptr && partition_.parts().count() > 1) PetscCall(connect(comm));
  PetscCall(logged(executor.gpu, [&] {
    pack(executor, routes_, cargo_,
         {const_cast<void*>(own), halo::Strides{cargo_.fields, row, row * box.extent(1), 1}},
         {ghosts_.get(), routes_.ghosts}, outbox_.get());
  }));
  if (forest_ != nullptr) {
    PetscCall(PetscSFBcastWithMemTypeBegin(forest_, MPIU_REAL, memory, outbox_.get(), memory,
                                           inbox_.get(), MPI_REPLACE));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Exchange::end(const Executor& executor) {
  PetscFunctionBegin;
  if (forest_ == nullptr) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscSFBcastEnd(forest_, MPIU_REAL, outbox_.get(), inbox_.get(), MPI_REPLACE));
  PetscCall(logged(executor.gpu, [&] {
    unpack(executor, routes_, cargo_, inbox_.get(), {ghosts_.get(), routes_.ghosts});
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

std::int64_t Exchange::bytes() const {
  if (!ghosts_) return 0;
  return cargo_.bytes(points_of(routes_.sends) + points_of(routes_.receives) +
                      routes_.ghosts.count());
}

void Exchange::release_buffers() {
  outbox_.reset();
  inbox_.reset();
  ghosts_.reset();
}

}  // namespace sptc::plugin
