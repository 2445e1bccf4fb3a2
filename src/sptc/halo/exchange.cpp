#include <sptc/halo.hpp>

#include <algorithm>

#include <sptc/halo/cartesian.hpp>
#include <sptc/halo/packing.hpp>

namespace sptc {

namespace halo = detail::halo;
using halo::require_mpi;

class HaloExchange::State {
 public:
  State(MPI_Comm cartesian, const std::vector<int>& points, const std::vector<int>& widths,
        HaloOptions options)
      : grid_(cartesian, points, widths, options.corners),
        routes_(grid_.partition, grid_.part, grid_.depth,
                options.corners ? halo::with_corners : halo::only_faces),
        sends_(messages_of(routes_.sends)),
        receives_(messages_of(routes_.receives)),
        buffers_(options.buffers) {
    require_mpi(MPI_Comm_dup(cartesian, &comm_));
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (finalized != 0) return;
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    if (type_ != MPI_DATATYPE_NULL) MPI_Type_free(&type_);
    MPI_Comm_free(&comm_);
    if (call_ && Kokkos::is_initialized()) call_->fence();
  }

  void start(Call call) {
    if (started_) halo::refuse("start was called again before finish");
    const halo::Cargo cargo = cargo_of(call);
    check_size(routes_, cargo);
    // The last unpacking may be on another stream, and still be reading the buffer.
    if (call_ && call_->executor.stream != call.executor.stream) call_->fence();
    if (!call_ || call_->executor.gpu != call.executor.gpu || cargo.bytes(1) != cargo_.bytes(1))
      allocate(call, cargo);
    call_ = std::move(call);
    cargo_ = cargo;
    const halo::Places view = places();
    pack(call_->executor, routes_, cargo_, view, view, outbox_.get());
    started_ = true;
    if (sends_.empty() && receives_.empty()) return;
    call_->fence();
    for (const halo::Message& message : receives_) {
      require_mpi(MPI_Irecv(address(inbox_, message), static_cast<int>(message.count), type_,
                            grid_.ranks[message.peer], MPI_ANY_TAG, comm_,
                            &requests_.emplace_back()));
    }
    for (const halo::Message& message : sends_) {
      require_mpi(MPI_Isend(address(outbox_, message), static_cast<int>(message.count), type_,
                            grid_.ranks[message.peer], tag(), comm_, &requests_.emplace_back()));
    }
  }

  void finish() {
    if (!started_) halo::refuse("finish was called without start");
    started_ = false;
    std::vector<MPI_Status> statuses(requests_.size());
    require_mpi(MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), statuses.data()));
    requests_.clear();
    for (std::size_t m = 0; m < receives_.size(); ++m) {
      if (statuses[m].MPI_TAG != tag())
        halo::refuse("rank ", statuses[m].MPI_SOURCE, " gave a View of another type or layout");
    }
    unpack(call_->executor, routes_, cargo_, inbox_.get(), places());
  }

 private:
  halo::Cargo cargo_of(const Call& call) const {
    const detail::stencil::ViewShape& view = call.view;
    if (view.rank != grid_.dimensions && view.rank != grid_.dimensions + 1) {
      halo::refuse("the View has rank ", view.rank, ", but the communicator has ", grid_.dimensions,
                   " dimensions");
    }
    for (int d = 0; d < grid_.dimensions; ++d) {
      const int points = routes_.ghosts.inner.extent(d);
      if (view.extent[d] != points + 2 * grid_.depth[d]) {
        halo::refuse("the View has extent ", view.extent[d], " on index ", d, ", but needs ",
                     points, " points and twice ", grid_.depth[d], " ghosts");
      }
    }
    halo::Cargo cargo{call.element_bytes};
    if (const int last = grid_.dimensions; view.rank > last) {
      if (view.extent[last] < 1 || view.extent[last] > 1'000'000)
        halo::refuse("there must be from 1 to 1000000 fields, not ", view.extent[last]);
      cargo.fields = static_cast<int>(view.extent[last]);
    }
    cargo.order = call.row_major ? std::array{3, 2, 1, 0} : std::array{0, 1, 2, 3};
    return cargo;
  }

  halo::Places places() const {
    const detail::stencil::ViewShape& view = call_->view;
    halo::Strides stride{};
    std::int64_t origin = 0;
    for (int d = 0; d < grid_.dimensions; ++d) {
      stride[d] = view.stride[d];
      origin += grid_.depth[d] * stride[d];
    }
    stride[3] = view.stride[grid_.dimensions];
    return {static_cast<char*>(view.data) + origin * cargo_.element_bytes, stride};
  }

  /// Staging needs no copy of its own: the GPU packs straight into pinned memory, and unpacks from
  /// it.
  void allocate(const Call& call, const halo::Cargo& cargo) {
    if (call_) call_->fence();
    const bool staged = buffers_ == HaloOptions::staged ||
                        (buffers_ != HaloOptions::device && !halo::mpi_is_gpu_aware());
    const auto buffer = [&](const std::vector<halo::Parcel>& parcels) -> std::shared_ptr<void> {
      const std::int64_t bytes = cargo.bytes(points_of(parcels));
#ifdef KOKKOS_ENABLE_CUDA
      if (call.executor.gpu && staged) {
        const auto view = std::make_shared<Kokkos::View<char*, Kokkos::CudaHostPinnedSpace>>(
            Kokkos::view_alloc(std::string("sptc::halo::staging"), Kokkos::WithoutInitializing),
            bytes);
        return {view, view->data()};
      }
#else
      static_cast<void>(staged);
#endif
      return call.executor.allocate(bytes, nullptr);
    };
    call_.reset();
    outbox_ = buffer(routes_.sends);
    inbox_ = buffer(routes_.receives);
    if (type_ != MPI_DATATYPE_NULL) require_mpi(MPI_Type_free(&type_));
    require_mpi(MPI_Type_contiguous(static_cast<int>(cargo.bytes(1)), MPI_BYTE, &type_));
    require_mpi(MPI_Type_commit(&type_));
  }

  void* address(const std::shared_ptr<void>& buffer, const halo::Message& message) const {
    return static_cast<char*>(buffer.get()) + cargo_.bytes(message.offset);
  }

  /// Lets the receiver see whether both ends pack alike. MPI has tags up to 32767 at least.
  int tag() const {
    return (cargo_.fields % 256 * 32 + cargo_.element_bytes) * 4 + cargo_.order[0];
  }

  halo::Cartesian grid_;
  halo::Routes routes_;
  std::vector<halo::Message> sends_;
  std::vector<halo::Message> receives_;
  HaloOptions::Buffers buffers_;
  MPI_Comm comm_ = MPI_COMM_NULL;
  MPI_Datatype type_ = MPI_DATATYPE_NULL;  ///< of a point
  std::optional<Call> call_;
  halo::Cargo cargo_;
  std::shared_ptr<void> outbox_;
  std::shared_ptr<void> inbox_;
  std::vector<MPI_Request> requests_;
  bool started_ = false;
};

HaloExchange::HaloExchange(MPI_Comm cartesian, const std::vector<int>& points,
                           const std::vector<int>& widths, HaloOptions options)
    : state_(std::make_unique<State>(cartesian, points, widths, options)) {}
HaloExchange::HaloExchange(HaloExchange&&) noexcept = default;
HaloExchange& HaloExchange::operator=(HaloExchange&&) noexcept = default;
HaloExchange::~HaloExchange() = default;

void HaloExchange::start(Call call) { state_->start(std::move(call)); }

void HaloExchange::finish() {
  const detail::Region region("sptc::halo::finish");
  state_->finish();
}

}  // namespace sptc
