// sptc-bench spmv: the loop over its inputs.
#include <Kokkos_Core.hpp>
#include <deque>
#include <future>
#include <iostream>
#include <thread>

#include <sptc/detail/requests.hpp>

#include "commands.hpp"
#include "spmv.hpp"

namespace bench {
namespace {

std::vector<Input> select_inputs(const SpmvSettings& s) {
  std::vector<std::string> names = s.suite ? suite(s.data) : std::vector<std::string>();
  names.insert(names.begin(), s.inputs.begin(), s.inputs.end());
  std::vector<Input> inputs;
  for (const std::string& name : names) {
    Input input = parse_input(name);
    if (s.classes.empty() ||
        std::count(s.classes.begin(), s.classes.end(), input.matrix_class) > 0) {
      inputs.push_back(std::move(input));
    }
  }
  if (inputs.empty()) throw std::invalid_argument("no inputs; name some, or give --suite");
  return inputs;
}

/// The requests that run on double vectors, or those that run on float.
std::vector<sptc::Options> select_requests(const SpmvSettings& s, bool on_double) {
  std::vector<sptc::Options> requests;
  for (const std::string& text :
       s.precisions.empty() ? std::vector<std::string>{"fp64"} : s.precisions) {
    sptc::Precision precision = sptc::parse_precision(text);
    if (precision == sptc::Precision::native) {
      precision = s.vectors == "fp32" ? sptc::Precision::fp32 : sptc::Precision::fp64;
    }
    const bool needs_double =
        s.vectors.empty() ? precision == sptc::Precision::fp64 : s.vectors == "fp64";
    for (const std::string& method : s.methods) {
      if (needs_double == on_double)
        requests.push_back({parse_method(method, sptc::detail::Operation::spmv), precision});
    }
  }
  return requests;
}

int time_all(const SpmvSettings& s, const std::vector<Input>& inputs) {
  const auto on_double = select_requests(s, true);
  const auto on_float = select_requests(s, false);
  Log log(s.csv, spmv_table);
  const Kokkos::ScopeGuard kokkos;

  // While a GPU is timed, idle cores make the next matrices.
  constexpr bool on_host =
      std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace>;
  const std::size_t ahead =
      on_host ? 0 : std::min(std::thread::hardware_concurrency() * 3 / 4, 12U);
  std::deque<std::future<Matrix>> matrices;
  for (std::size_t i = 0; i < inputs.size(); ++i, matrices.pop_front()) {
    while (matrices.size() <= ahead && i + matrices.size() < inputs.size()) {
      matrices.push_back(std::async(std::launch::async, inputs[i + matrices.size()].make));
    }
    log.attempt(inputs[i].name, [&] {
      const Matrix matrix = matrices.front().get();
      for (const Result& r : time_spmv<double>(inputs[i], matrix, on_double)) log.add(r);
      for (const Result& r : time_spmv<float>(inputs[i], matrix, on_float)) log.add(r);
    });
  }
  write_means(std::cout, log.results());
  return log.failures();
}

}  // namespace

int run(const SpmvSettings& s) {
  const std::vector<Input> inputs = select_inputs(s);
  if (s.save.empty()) return time_all(s, inputs);
  if (inputs.size() != 1) throw std::invalid_argument("--save takes exactly one input");
  protect_inputs(s.save);
  save_for_petsc(inputs[0].make(), s.save);
  return 0;
}

}  // namespace bench
