#include <sptc/multigrid/work_matrix.hpp>

#include <sptc/multigrid/plain_rows.hpp>
#include <sptc/product/methods.hpp>

namespace sptc::detail::multigrid {

void WorkMatrix::analyse(const Space& space, const Csr& matrix, bool transposed, Kernel kernel) {
  const Device device = std::visit([](const auto& exec) { return device_of(exec); }, space);
  const Problem problem = problem_of(matrix, transposed, device);
  // The values are rounded already, and the formats find the narrowest type that holds them.
  Request request{space, matrix, transposed, resolve(Precision::native, problem.scalar_bytes)};
  report_.device = device.name;
  format_.reset();
  if (kernel == Kernel::automatic)
    format_ = build_chosen(Method::automatic, request, problem, choice_);
  if (format_ && !format_->takes_updates()) {
    format_.reset();
    if (device.gpu) format_ = build_chosen(Method::sliced, request, problem, choice_);
  }
  if (format_) return;
  choice_ = {Method::csr, "a plain loop over the rows"};
  auto plain = make_plain_rows(request, kernel == Kernel::csr_correction);
  plain->build(space);
  format_ = std::move(plain);
}

void WorkMatrix::prepare(const Space& space, const Csr& matrix, bool transposed, Kernel kernel,
                         const Storage& storage, bool same_pattern) {
  const Region region("sptc::cycle::setup");
  const Kokkos::Timer timer;
  const StoredValues stored = stored_values(space, matrix, storage);
  const Csr held{matrix.pattern, stored.values};
  if (format_ && same_pattern && scalar_bytes_ == storage.scalar_bytes &&
      in_halves_ == stored.in_halves && format_->refresh(space, held)) {
    ++report_.refreshes;
  } else {
    analyse(space, held, transposed, kernel);
    ++report_.analyses;
  }
  wait_for(space);
  scalar_bytes_ = storage.scalar_bytes;
  in_halves_ = stored.in_halves;
  report_.method = choice_.method;
  report_.reason = choice_.reason;
  report_.bytes_per_entry = static_cast<double>(format_->describe(report_)) /
                            static_cast<double>(std::max<std::int64_t>(matrix.pattern.entries, 1));
  report_.precision = in_halves_ ? Precision::f16 : resolve(Precision::native, scalar_bytes_);
  report_.setup_seconds += timer.seconds();
}

void WorkMatrix::borrow(std::shared_ptr<Format> format, const Report& report) {
  format_ = std::move(format);
  scalar_bytes_ = 0;
  report_ = report;
}

void WorkMatrix::apply(const Space& space, const Operands& operands) {
  format_->apply(space, operands);
  ++report_.products;
}

}  // namespace sptc::detail::multigrid
