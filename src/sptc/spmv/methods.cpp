#include <sptc/spmv/methods.hpp>

#include <iomanip>
#include <map>
#include <sstream>

#include <sptc/spmv/patterns/patterns.hpp>
#include <sptc/spmv/sliced/sliced.hpp>
#include <sptc/spmv/strips/strips.hpp>

namespace sptc::detail {
namespace {

struct Entry {
  std::unique_ptr<Format> (*survey)(Request&);
  bool needs_tensor_cores;
};

const std::map<Method, Entry>& own_methods() {
  static const std::map<Method, Entry> methods{
      {Method::strips, {strips::survey, true}},
      {Method::sliced, {sliced::survey, false}},
      {Method::patterns, {patterns::survey, false}},
  };
  return methods;
}

/// The best of three batches, after a warm-up.
double seconds_for(const Space& space, const std::function<void()>& product) {
  constexpr int batch = 3;
  double least = HUGE_VAL;
  product();
  for (int round = 0; round < 3; ++round) {
    wait_for(space);
    const Kokkos::Timer timer;
    for (int i = 0; i < batch; ++i) product();
    wait_for(space);
    least = std::min(least, timer.seconds() / batch);
  }
  return least;
}

std::shared_ptr<void> zeros(const Space& space, std::int64_t bytes) {
  return std::visit(
      [&](const auto& exec) -> std::shared_ptr<void> {
        using View = Kokkos::View<char*, typename std::decay_t<decltype(exec)>::memory_space>;
        const auto view = std::make_shared<View>(
            Kokkos::view_alloc(exec, std::string("sptc::spmv::tune")), bytes);
        return {view, view->data()};
      },
      space);
}

}  // namespace

std::unique_ptr<Format> survey_of(Method method, Request& request) {
  return own_methods().at(method).survey(request);
}

std::unique_ptr<Format> tune(Request request, const Problem& problem, const CsrProduct& csr_product,
                             Choice& choice) {
  const Space& space = request.space;
  const auto x = zeros(space, problem.columns * problem.scalar_bytes);
  const auto y = zeros(space, problem.rows * problem.scalar_bytes);
  double least = seconds_for(space, [&] { csr_product(y.get()); });
  std::ostringstream times;
  times << std::fixed << std::setprecision(1) << "in microseconds, csr took " << 1e6 * least;
  choice.method = Method::csr;
  std::unique_ptr<Format> best;
  for (const auto& [method, entry] : own_methods()) {
    if (problem.gpu ? !why_too_old(problem.capability).empty() : entry.needs_tensor_cores) continue;
    request.shared.reset();
    std::unique_ptr<Format> format = entry.survey(request);
    if (!format->survey().applies) continue;
    format->build(space);
    const double seconds = seconds_for(space, [&] {
      format->apply(space, {1, x.get(), 0, nullptr, y.get()});
    });
    times << ", " << name(method) << ' ' << 1e6 * seconds;
    if (seconds >= least) continue;
    least = seconds;
    best = std::move(format);
    choice.method = method;
  }
  choice.reason = times.str();
  return best;
}

}  // namespace sptc::detail
