#include "stencil.hpp"

#include <cmath>
#include <map>

#include <sptc/stencil/fusion.hpp>

#include "acoustic.hpp"
#include "grids.hpp"
#include "timing.hpp"
#include "tolerance.hpp"
#ifdef SPTC_WITH_CUDNN
#include "cudnn_baseline.hpp"
#endif

namespace bench {
namespace {

using sptc::Method;
using sptc::Precision;
namespace stencil = sptc::detail::stencil;

template <class T>
void time_sptc(const StencilInput& input, const StencilSettings& settings, const Grids<T>& grids,
               const std::vector<Expected>& samples, Result& result) {
  sptc::StencilOperator op(input.stencil, result.requested, sptc::Polynomial::steps(input.steps));
  if (!settings.fusion.empty()) {
    using stencil::Fusion;
    const std::map<std::string, Fusion> fusions{{"none", Fusion::none},
                                                {"wide", Fusion::wide},
                                                {"blocked", Fusion::blocked},
                                                {"pipelined", Fusion::pipelined}};
    stencil::state_of(op).overrides.fusion = fusions.at(settings.fusion);
  }
  const auto product = [&] { grids.apply(op); };
  product();
  result.report = op.report();
  result.time_s = seconds_per_call(product);
  grids.poison();
  product();
  result.checksum = grids.checksum();
  result.error =
      grids.error(samples, allowed_error(input, result.report.precision, result.report.method));
  require_accuracy(name(result.report.method),
                   std::isfinite(result.checksum) ? result.error : INFINITY);
}

template <class T>
void time_rival([[maybe_unused]] const StencilInput& input, [[maybe_unused]] const Grids<T>& grids,
                Result& result) {
  result.baseline = "direct";
  result.baseline_s = result.control_s;
#ifdef SPTC_WITH_CUDNN
  if (!input.with_cudnn) return;
  StencilInput step = input;
  step.steps = 1;
  const auto samples = sample_results(step);
  const double allowed = allowed_error(step, result.report.precision, Method::banded);
  const double time = time_cudnn(step, grids, [&] {
    return std::isfinite(grids.checksum()) && grids.error(samples, allowed) <= 1;
  });
  if (time == 0) return;
  result.baseline = "cuDNN";
  result.baseline_s = time * input.steps;
#endif
}

template <class T>
std::vector<Result> time_on(const StencilInput& input, const StencilSettings& settings,
                            Precision precision, const std::vector<Method>& methods) {
  const Grids<T> grids(input, settings.layout != "right");
  const std::vector<Expected> samples = sample_results(input);
  Result control = stencil_result(input, sizeof(T), precision);
  if (!settings.layout.empty()) control.layout = settings.layout;
  control.bytes = static_cast<double>(
      (2 * grids.x.size() + grids.source.size() + grids.coefficients.size()) * sizeof(T));
  time_sptc(input, settings, grids, samples, control);
  control.control_s = control.time_s;
  time_rival(input, grids, control);
  return for_methods(control, methods,
                     [&](Result& result) { time_sptc(input, settings, grids, samples, result); });
}

}  // namespace

double allowed_error(const StencilInput& input, Precision precision, Method method) {
  Tolerance tolerance(precision);
  if (precision == Precision::fp32 && method != Method::direct) tolerance.input *= 4;
  const double terms = input.steps == 1
                           ? static_cast<double>(input.stencil.terms.size())
                           : std::pow(2 * input.radius * input.steps + 1, input.stencil.dimensions);
  return input.steps *
         (3 * tolerance.input + (terms + (input.shape == "acoustic" ? 9 : 3)) * tolerance.sum);
}

void require_accuracy(const std::string& who, double error) {
  if (error <= 1) return;
  throw std::runtime_error(who + " gave a wrong result, " + std::to_string(error) +
                           " times the allowed error");
}

Result stencil_result(const StencilInput& input, int element_bytes, Precision precision) {
  Result result;
  result.operation = "stencil";
  result.input = input.name;
  result.matrix_class = input.shape;
  result.rows = result.columns = input.points() * input.stencil.fields;
  result.entries = input.points() * static_cast<std::int64_t>(input.stencil.terms.size());
  result.n = input.steps;
  result.vectors = element_bytes == 8 ? "fp64" : element_bytes == 4 ? "fp32" : "f16";
  result.requested = {Method::direct, precision};
  return result;
}

std::vector<Result> for_methods(const Result& control, const std::vector<Method>& methods,
                                const std::function<void(Result&)>& time) {
  std::vector<Result> results(methods.size(), control);
  for (std::size_t m = 0; m < methods.size(); ++m) {
    results[m].requested.method = methods[m];
    if (methods[m] != Method::direct) time(results[m]);
  }
  return results;
}

std::vector<Result> time_stencil(const StencilInput& input, const StencilSettings& settings,
                                 Precision precision, const std::vector<Method>& methods) {
  std::string type = settings.vectors;
  if (type.empty()) type = precision == Precision::native ? "fp64" : name(precision);
  if (input.shape == "acoustic") return time_acoustic(input, type, precision, methods);
  if (type == "fp64") return time_on<double>(input, settings, precision, methods);
  if (type == "f16") return time_on<sptc::Half>(input, settings, precision, methods);
  return time_on<float>(input, settings, precision, methods);
}

}  // namespace bench
