// sptc-bench: times sptc's products against their rivals, and checks every result.
#include <CLI/CLI.hpp>
#include <Kokkos_Core.hpp>
#include <deque>
#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <thread>

#include "spmv.hpp"

namespace bench {
namespace {

struct Settings {
  std::vector<std::string> inputs;
  bool suite = false;
  std::vector<std::string> data;
  std::vector<std::string> classes;
  std::vector<std::string> methods{"auto"};
  std::vector<std::string> precisions{"fp64"};
  std::string vectors;
  std::string csv;
  std::string save;
};

void declare_options(CLI::App& spmv, Settings& s) {
  const auto list = [](CLI::Option* option) {
    return option->delimiter(',')->allow_extra_args(false);
  };
  spmv.add_option("inputs", s.inputs, "Files or generators, in the forms below");
  auto* suite = spmv.add_flag("--suite", s.suite, "Add the standard set of inputs");
  list(spmv.add_option("--data", s.data, "Folders of .mtx and .msh files for the suite"))
      ->check(CLI::ExistingDirectory)
      ->needs(suite);
  list(spmv.add_option("--class", s.classes, "Keep only the inputs of these classes"))
      ->check(
          CLI::IsMember({"constant", "variable", "block", "mesh", "graph", "collection", "file"}));
  list(
      spmv.add_option("--method", s.methods, "auto (default), csr, strips; or several, by commas"));
  list(spmv.add_option("--precision", s.precisions,
                       "fp64 (default), fp32, tf32, f16, bf16; likewise"));
  spmv.add_option("--vectors", s.vectors,
                  "The type of x and y; by default fp32 below precision fp64")
      ->check(CLI::IsMember({"fp64", "fp32"}));
  spmv.add_option("--n", "The number of vectors")->check(CLI::IsMember({"1"}));
  spmv.add_option("--layout", "Makes no difference to one vector")
      ->check(CLI::IsMember({"left", "right"}));
  auto* csv = spmv.add_option("--csv", s.csv, "Also write the results to this file");
  spmv.add_option("--save", s.save,
                  "Write the one input in PETSc's binary format, and time nothing")
      ->excludes(csv);
  spmv.footer(std::string("Inputs:\n") + input_forms);
}

std::vector<Input> select_inputs(const Settings& s) {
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
  for (const std::string& output : {s.csv, s.save}) {
    if (output.empty()) continue;
    const std::filesystem::path path = output;
    if (path.extension() == ".mtx" || path.stem().extension() == ".mtx" ||
        path.extension() == ".msh") {
      throw std::invalid_argument("will not write over " + output +
                                  ", which is named like an input");
    }
  }
  return inputs;
}

/// The requests that run on double vectors, or those that run on float.
std::vector<sptc::Options> select_requests(const Settings& s, bool on_double) {
  std::vector<sptc::Options> requests;
  for (const std::string& text : s.precisions) {
    sptc::Precision precision = sptc::parse_precision(text);
    if (precision == sptc::Precision::native) {
      precision = s.vectors == "fp32" ? sptc::Precision::fp32 : sptc::Precision::fp64;
    }
    const bool needs_double =
        s.vectors.empty() ? precision == sptc::Precision::fp64 : s.vectors == "fp64";
    for (const std::string& method : s.methods) {
      if (needs_double == on_double) requests.push_back({sptc::parse_method(method), precision});
    }
  }
  return requests;
}

/// Returns the number of inputs that failed.
int run(const Settings& s, const std::vector<Input>& inputs) {
  const auto on_double = select_requests(s, true);
  const auto on_float = select_requests(s, false);
  std::ofstream csv;
  if (!s.csv.empty()) csv.open(s.csv);
  const auto check_csv = [&] {
    if (!s.csv.empty() && !csv) throw std::runtime_error("cannot write " + s.csv);
  };
  write_csv_header(csv);
  check_csv();
  const Kokkos::ScopeGuard kokkos;
  write_table_header(std::cout);

  // While a GPU is timed, idle cores make the next matrices.
  constexpr bool on_host =
      std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace>;
  const std::size_t ahead =
      on_host ? 0 : std::min(std::thread::hardware_concurrency() * 3 / 4, 12U);
  std::deque<std::future<Matrix>> matrices;
  std::vector<Result> results;
  int failures = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i, matrices.pop_front()) {
    while (matrices.size() <= ahead && i + matrices.size() < inputs.size()) {
      matrices.push_back(std::async(std::launch::async, inputs[i + matrices.size()].make));
    }
    const std::size_t before = results.size();
    try {
      const Matrix matrix = matrices.front().get();
      for (const Result& r : time_spmv<double>(inputs[i], matrix, on_double)) results.push_back(r);
      for (const Result& r : time_spmv<float>(inputs[i], matrix, on_float)) results.push_back(r);
    } catch (const std::exception& error) {
      const std::string cause = error.what();
      const bool named = cause.rfind(inputs[i].name, 0) == 0;
      std::cerr << "sptc-bench: " << (named ? "" : inputs[i].name + ": ") << cause << '\n';
      ++failures;
    }
    for (std::size_t r = before; r < results.size(); ++r) {
      write_table(std::cout, results[r]);
      write_csv(csv, results[r]);
    }
    check_csv();
  }
  write_means(std::cout, results);
  return failures;
}

int run(int argc, char** argv) {
  CLI::App app("Times sptc's products against their rivals, and checks every result.",
               "sptc-bench");
  Settings settings;
  declare_options(*app.add_subcommand("spmv", "A sparse matrix times one vector"), settings);
  app.require_subcommand(1);
  CLI11_PARSE(app, argc, argv);
  const std::vector<Input> inputs = select_inputs(settings);
  if (settings.save.empty()) return run(settings, inputs) == 0 ? 0 : 1;
  if (inputs.size() != 1) throw std::invalid_argument("--save takes exactly one input");
  save_for_petsc(inputs[0].make(), settings.save);
  return 0;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    return bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "sptc-bench: " << error.what() << '\n';
    return 1;
  }
}
