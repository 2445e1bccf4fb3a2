// The commands of sptc-bench. `--help` explains their settings.
#pragma once

#include <string>
#include <vector>

namespace bench {

struct Settings {
  std::vector<std::string> inputs;
  bool suite = false;
  std::vector<std::string> methods{"auto"};
  std::vector<std::string> precisions;
  std::string vectors;
  std::string layout;
  std::string csv;
};

struct SpmvSettings : Settings {
  std::vector<std::string> data;
  std::vector<std::string> classes;
  std::string save;
};

struct SpmmSettings : SpmvSettings {
  std::vector<int> widths;
  bool reorder = false;
};

struct SpgemmSettings : SpmvSettings {
  double seconds = 0;
};

struct SweepSettings : SpmvSettings {};

struct StencilSettings : Settings {
  int steps = 0;
  std::string fusion;
  int fields = 1;
  bool variable = false;
  bool source = false;
  bool periodic = false;
  bool no_cudnn = false;
};

struct HaloSettings {
  std::vector<std::string> inputs;
  int steps = 1;
  std::string csv;
};

/// They return the number of inputs that failed.
int run(const SpmvSettings& settings);
int run(const SpmmSettings& settings);
int run(const SpgemmSettings& settings);
int run(const SweepSettings& settings);
int run(const StencilSettings& settings);
int run(const HaloSettings& settings);

}  // namespace bench
