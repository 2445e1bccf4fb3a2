// Fetches a halo of a vector's part, on a PetscSF that carries nothing else. Each rank may have its
// part on the host or on a GPU, as it likes.
#pragma once

#include <petscsf.h>

#include <array>
#include <optional>

#include <sptc/halo/message_buffers.hpp>

#include "stencil/grid.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {

class Exchange {
 public:
  Exchange(const Layout& layout, const Point& depth, unsigned regions, int fields);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  /// Collective. Calls `interior` as early as it can, and then `frame` with an executor on which
  /// the ghosts are there. The values are PetscReals, in the executor's memory.
  PetscErrorCode run(MPI_Comm comm, const Executor& executor, const void* own,
                     const std::function<void()>& interior,
                     const std::function<void(const Executor&)>& frame);

  /// Collective. Only passes messages between buffers of the caller's on the host, and calls
  /// `meanwhile`, which must not throw. In `reverse`, they go from the ghosts to their owners.
  template <class Body>
  PetscErrorCode pass(MPI_Comm comm, bool reverse, const void* outgoing, void* incoming,
                      const Body& meanwhile) {
    PetscFunctionBegin;
    if (forest_ == nullptr) PetscCall(connect(comm));
    PetscCall((reverse ? PetscSFReduceWithMemTypeBegin : PetscSFBcastWithMemTypeBegin)(
        forest_, MPIU_REAL, PETSC_MEMTYPE_HOST, outgoing, PETSC_MEMTYPE_HOST, incoming,
        MPI_REPLACE));
    meanwhile();
    PetscCall((reverse ? PetscSFReduceEnd : PetscSFBcastEnd)(forest_, MPIU_REAL, outgoing, incoming,
                                                             MPI_REPLACE));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  const detail::halo::Routes& routes() const { return routes_; }
  /// Those of the last `run`, in the order of their shell; those outside the regions asked for are
  /// undefined.
  const void* ghosts() const { return places_[latest_].ghosts.get(); }
  std::int64_t bytes() const;
  void release_buffers();

 private:
  struct Buffers {
    std::shared_ptr<void> ghosts;
    std::optional<detail::halo::MessageBuffers> messages;
  };

  PetscErrorCode connect(MPI_Comm comm);
  PetscErrorCode pass_messages(bool on_gpu, const std::function<void()>& interior);

  detail::grid::Partition partition_;
  int part_;
  Point depth_;
  unsigned regions_;
  detail::halo::Routes routes_;
  detail::halo::Datatype datatype_;
  PetscSF forest_ = nullptr;  ///< from the buffer that is sent to the one that is received
  /// On the host, and on the GPU.
  std::array<Buffers, 2> places_;
  std::size_t latest_ = 0;
};

}  // namespace sptc::plugin
