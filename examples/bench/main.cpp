// sptc-bench: times sptc's products against their rivals, and checks every result.
#include <CLI/CLI.hpp>
#include <iostream>

#include <sptc/core/requests.hpp>

#include "commands.hpp"
#include "inputs.hpp"
#include "stencil_inputs.hpp"

namespace bench {
namespace {

using sptc::detail::Operation;

CLI::Option* as_list(CLI::Option* option) {
  return option->delimiter(',')->allow_extra_args(false);
}

void declare_common_options(CLI::App& command, Settings& s) {
  command.add_option("inputs", s.inputs, "In the forms below");
  command.add_flag("--suite", s.suite, "Add the standard set of inputs");
  command.add_option("--csv", s.csv, "Also write the results to this file");
}

void declare_method_options(CLI::App& command, Settings& s, Operation operation) {
  as_list(command.add_option("--method", s.methods,
                             method_names(operation) + "; or several, by commas. By default auto"));
  as_list(command.add_option("--precision", s.precisions,
                             "fp64 (default), fp32, tf32, f16, bf16; likewise"));
  command.add_option("--layout", s.layout, "Of a grid, or of several vectors; left is by columns")
      ->check(CLI::IsMember({"left", "right"}));
}

void declare_matrix_options(CLI::App& command, SpmvSettings& s) {
  declare_common_options(command, s);
  as_list(command.add_option("--data", s.data, "Folders of .mtx and .msh files for the suite"))
      ->check(CLI::ExistingDirectory)
      ->needs("--suite");
  as_list(command.add_option("--class", s.classes, "Keep only the inputs of these classes"))
      ->check(CLI::IsMember(
          {"constant", "variable", "symmetric", "block", "mesh", "graph", "collection", "file"}));
  command.footer(std::string("Inputs:\n") + input_forms);
}

void declare_options(CLI::App& spmm, SpmmSettings& s) {
  declare_matrix_options(spmm, s);
  declare_method_options(spmm, s, Operation::spmm);
  spmm.add_option(
          "--vectors", s.vectors,
          "The type of x; by default f16 at precision f16, and fp32 at the others below fp64. "
          "The default layout is left for fp64, and else right")
      ->check(CLI::IsMember({"fp64", "fp32", "f16"}));
  as_list(spmm.add_option("--n", s.widths,
                          "The numbers of vectors; by default 8,32 by columns and 32,128 by rows"))
      ->check(CLI::PositiveNumber);
  spmm.add_flag("--reorder", s.reorder, "Let the tensor-core methods group similar rows");
}

void declare_options(CLI::App& spmv, SpmvSettings& s) {
  declare_matrix_options(spmv, s);
  declare_method_options(spmv, s, Operation::spmv);
  spmv.add_option("--vectors", s.vectors,
                  "The type of x and y; by default fp32 below precision fp64")
      ->check(CLI::IsMember({"fp64", "fp32"}));
  spmv.add_option("--n", "The number of vectors")->check(CLI::IsMember({"1"}));
  spmv.add_option("--save", s.save,
                  "Write the one input in PETSc's binary format, and time nothing")
      ->excludes("--csv");
}

void declare_options(CLI::App& spgemm, SpgemmSettings& s) {
  declare_matrix_options(spgemm, s);
  spgemm
      .add_option(
          "--seconds", s.seconds,
          "Leave out the inputs whose turn comes later than this; by default 40 with --suite")
      ->check(CLI::PositiveNumber);
  spgemm.footer(spgemm.get_footer() +
                "Here they are repeated or refined only to 3 M entries, and repeated no further "
                "than to 100 M multiplications.\n");
}

void declare_options(CLI::App& stencil, StencilSettings& s) {
  declare_common_options(stencil, s);
  declare_method_options(stencil, s, Operation::stencil);
  stencil
      .add_option(
          "--vectors", s.vectors,
          "The type of x and y; by default f16 at precision f16, and fp32 at the others below fp64")
      ->check(CLI::IsMember({"fp64", "fp32", "f16"}));
  stencil.add_option("--n", s.steps, "The steps in a call; by default 1, and for heat 7 / RADIUS")
      ->check(CLI::Range(1, 100));
  stencil.add_option("--fusion", s.fusion, "Take this way of fusing steps wherever it is possible")
      ->check(CLI::IsMember({"none", "wide", "blocked", "pipelined"}));
  stencil.add_option("--fields", s.fields, "Apply the stencil to this many fields a point")
      ->check(CLI::Range(1, 64));
  stencil.add_flag("--variable", s.variable, "Give each point its own coefficients");
  stencil.add_flag("--source", s.source, "Add a source in each step");
  stencil.add_flag("--periodic", s.periodic, "Periodic sides, rather than zeros");
  stencil.add_flag("--no-cudnn", s.no_cudnn, "Do not time cuDNN");
  stencil.footer(std::string("Inputs:\n") + stencil_forms);
}

void declare_options(CLI::App& halo, HaloSettings& s) {
  halo.add_option("inputs", s.inputs, "One rank's box, in fp64, in the forms below")->required();
  halo.add_option("--n", s.steps, "The steps that share the halo")->check(CLI::Range(1, 100));
  halo.add_option("--csv", s.csv, "Also write the results to this file");
  halo.footer(std::string("Inputs:\n") + stencil_forms);
}

int run_command(int argc, char** argv) {
  CLI::App app("Times sptc's products against their rivals, and checks every result.",
               "sptc-bench");
  SpmvSettings spmv;
  SpmmSettings spmm;
  SpgemmSettings spgemm;
  SweepSettings sweep;
  StencilSettings stencil;
  HaloSettings halo;
  declare_options(*app.add_subcommand("spmv", "A sparse matrix times one vector"), spmv);
  declare_options(*app.add_subcommand("spmm", "A sparse matrix times several vectors"), spmm);
  declare_options(*app.add_subcommand("spgemm", "A A and multigrid's P^T A P, in fp64"), spgemm);
  declare_matrix_options(*app.add_subcommand("sweep", "A lower triangular solve, in fp64"), sweep);
  declare_options(*app.add_subcommand("stencil", "A stencil on a grid"), stencil);
  declare_options(*app.add_subcommand("halo", "Packing and unpacking a stencil's halo"), halo);
  app.require_subcommand(1);
  CLI11_PARSE(app, argc, argv);
  if (app.got_subcommand("halo")) return run(halo) == 0 ? 0 : 1;
  if (app.got_subcommand("spmm")) return run(spmm) == 0 ? 0 : 1;
  if (app.got_subcommand("spgemm")) return run(spgemm) == 0 ? 0 : 1;
  if (app.got_subcommand("sweep")) return run(sweep) == 0 ? 0 : 1;
  return (app.got_subcommand("spmv") ? run(spmv) : run(stencil)) == 0 ? 0 : 1;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    return bench::run_command(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "sptc-bench: " << error.what() << '\n';
    return 1;
  }
}
