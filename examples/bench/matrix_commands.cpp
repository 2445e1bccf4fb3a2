// sptc-bench spmv, spmm, spgemm and sweep: the loop over their inputs.
#include <Kokkos_Core.hpp>
#include <cmath>
#include <deque>
#include <future>
#include <iostream>
#include <thread>
#include <utility>

#include <sptc/core/requests.hpp>
#include <sptc/product/spmv_chooser.hpp>

#include "commands.hpp"
#include "spgemm.hpp"
#include "spmm.hpp"
#include "spmv.hpp"
#include "sweep.hpp"

namespace bench {
namespace {

std::vector<Input> select_inputs(const SpmvSettings& s, Use use = Use::with_vectors) {
  std::vector<std::string> names = s.suite ? suite(s.data, use) : std::vector<std::string>();
  names.insert(names.begin(), s.inputs.begin(), s.inputs.end());
  std::vector<Input> inputs;
  for (const std::string& name : names) {
    Input input = parse_input(name, use);
    if (s.classes.empty() ||
        std::count(s.classes.begin(), s.classes.end(), input.matrix_class) > 0) {
      inputs.push_back(std::move(input));
    }
  }
  if (inputs.empty()) throw std::invalid_argument("no inputs; name some, or give --suite");
  return inputs;
}

std::vector<sptc::Precision> select_precisions(const SpmvSettings& s) {
  std::vector<sptc::Precision> precisions;
  for (const std::string& text :
       s.precisions.empty() ? std::vector<std::string>{"native"} : s.precisions) {
    const sptc::Precision precision = sptc::parse_precision(text);
    const bool single = !s.vectors.empty() && s.vectors != "fp64";
    precisions.push_back(precision != sptc::Precision::native ? precision
                         : single                             ? sptc::Precision::fp32
                                                              : sptc::Precision::fp64);
  }
  return precisions;
}

/// Those of the named methods that have this precision. It says which it skips.
std::vector<sptc::Method> select_methods(const SpmmSettings& s, sptc::Precision precision) {
  constexpr auto spmm = sptc::detail::Operation::spmm;
  std::vector<sptc::Method> methods;
  for (const std::string& text : s.methods) {
    const sptc::Method method = parse_method(text, spmm);
    try {
      check_precision(method, precision, spmm);
      methods.push_back(method);
    } catch (const std::invalid_argument& error) {
      std::cerr << "sptc-bench: skipped: " << error.what() << '\n';
    }
  }
  return methods;
}

/// By default, fp64 is by columns, as in PETSc, and the narrow types are by rows, and wider.
std::vector<SpmmCase> select_cases(const SpmmSettings& s) {
  std::vector<SpmmCase> cases;
  for (const sptc::Precision precision : select_precisions(s)) {
    const std::vector<sptc::Method> methods = select_methods(s, precision);
    if (methods.empty()) continue;
    std::string vectors = s.vectors;
    if (vectors.empty()) {
      const bool own_type = precision == sptc::Precision::fp64 || precision == sptc::Precision::f16;
      vectors = own_type ? sptc::name(precision) : "fp32";
    }
    const bool by_columns = s.layout.empty() ? vectors == "fp64" : s.layout == "left";
    const std::vector<int> usual = by_columns ? std::vector{8, 32} : std::vector{32, 128};
    for (const int n : s.widths.empty() ? usual : s.widths)
      cases.push_back({n, by_columns, vectors, precision, methods, s.reorder});
  }
  if (cases.empty()) throw std::invalid_argument("none of these methods has these precisions");
  return cases;
}

/// The requests that run on double vectors, or those that run on float.
std::vector<sptc::Options> select_requests(const SpmvSettings& s, bool on_double) {
  std::vector<sptc::Options> requests;
  for (const sptc::Precision precision : select_precisions(s)) {
    const bool needs_double =
        s.vectors.empty() ? precision == sptc::Precision::fp64 : s.vectors == "fp64";
    for (const std::string& method : s.methods) {
      if (needs_double == on_double)
        requests.push_back({parse_method(method, sptc::detail::Operation::spmv), precision});
    }
  }
  return requests;
}

int time_all(const SpmvSettings& s, const std::vector<Input>& inputs, const Table& table,
             const std::function<void(const Input&, const Matrix&, Log&)>& time) {
  Log log(s.csv, table);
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
    log.attempt(inputs[i].name, inputs.size(),
                [&] { time(inputs[i], matrices.front().get(), log); });
  }
  table.write_means(std::cout, log.results());
  return log.failures();
}

}  // namespace

int run(const SpmvSettings& s) {
  const std::vector<Input> inputs = select_inputs(s);
  if (s.save.empty()) {
    const auto on_double = select_requests(s, true);
    const auto on_float = select_requests(s, false);
    return time_all(s, inputs, spmv_table, [&](const Input& input, const Matrix& matrix, Log& log) {
      for (const Result& r : time_spmv<double>(input, matrix, on_double)) log.add(r);
      for (const Result& r : time_spmv<float>(input, matrix, on_float)) log.add(r);
    });
  }
  if (inputs.size() != 1) throw std::invalid_argument("--save takes exactly one input");
  protect_inputs(s.save);
  save_for_petsc(inputs[0].make(), s.save);
  return 0;
}

int run(const SpmmSettings& s) {
  const std::vector<SpmmCase> cases = select_cases(s);
  return time_all(s, select_inputs(s), spmm_table,
                  [&](const Input& input, const Matrix& matrix, Log& log) {
                    time_spmm<double>(input, matrix, cases, log);
                    time_spmm<float>(input, matrix, cases, log);
                  });
}

int run(const SpgemmSettings& s) {
  const Kokkos::Timer timer;
  const double limit = s.seconds > 0 ? s.seconds : s.suite ? 40 : HUGE_VAL;
  bool is_warm = false;
  return time_all(s, select_inputs(s, Use::squared), spgemm_table,
                  [&](const Input& input, const Matrix& matrix, Log& log) {
                    if (timer.seconds() > limit) {
                      std::cout << "no time is left for " << input.name << std::endl;
                      return;
                    }
                    if (!std::exchange(is_warm, true)) warm_up_spgemm();
                    time_spgemm(input, matrix, log);
                  });
}

int run(const SweepSettings& s) {
  std::vector<Input> inputs = select_inputs(s, Use::swept);
  for (Input& input : inputs) input.make = [whole = input.make] { return lower_triangle(whole()); };
  bool is_warm = false;
  return time_all(s, inputs, sweep_table, [&](const Input& input, const Matrix& lower, Log& log) {
    if (!std::exchange(is_warm, true)) warm_up_sweep();
    time_sweep(input, lower, log);
  });
}

}  // namespace bench
