// Measurements, as a table for people and as CSV.
#pragma once

#include <fstream>
#include <functional>
#include <vector>

#include <sptc/report.hpp>

namespace bench {

/// A time of zero means that there was nothing of that kind to time.
struct Result {
  std::string operation = "spmv";
  std::string input;
  std::string matrix_class;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;
  int n = 1;  ///< the vectors, or a stencil's steps
  std::string layout = "left";
  sptc::Options requested;
  std::string vectors;
  sptc::Report report;  ///< after the first product
  double refresh_s = 0;
  double time_s = 0;
  double bytes = 0;  ///< of the matrix, x and y, each moved once
  double error = 0;  ///< the worst row's, as a share of what the accuracy contract allows
  double checksum = 0;
  std::string baseline;
  double baseline_s = 0;
  double kokkos_kernels_s = 0;
  double control_s = 0;
  double added_s = 0;   ///< to a product, by packing and unpacking around it
  std::string details;  ///< for people; not in the CSV file

  double speedup() const { return baseline_s / time_s; }
};

void write_csv(std::ostream& out, const Result& result);

/// Throws if the file is named like an input.
void protect_inputs(const std::string& output);

/// Geometric means for each class, method, precision and number of vectors.
void write_means(std::ostream& out, const std::vector<Result>& results);

struct Table {
  const char* header;
  void (*write)(std::ostream& out, const Result& result);
  void (*write_means)(std::ostream& out, const std::vector<Result>& results) = bench::write_means;
};
extern const Table spmv_table;
extern const Table spmm_table;
extern const Table spgemm_table;
extern const Table sweep_table;
extern const Table stencil_table;
extern const Table halo_table;

/// Writes each result as it comes, to the standard output and to a CSV file if one is named.
class Log {
 public:
  Log(std::string csv, const Table& table);

  /// Shows how far it is through `count` inputs. If the work throws, reports that and counts a
  /// failure.
  void attempt(const std::string& input, std::size_t count, const std::function<void()>& work);
  void add(const Result& result);

  const std::vector<Result>& results() const { return results_; }
  int failures() const { return failures_; }

 private:
  void check_csv() const;

  std::string path_;
  std::ofstream csv_;
  Table table_;
  std::vector<Result> results_;
  std::size_t attempts_ = 0;
  int failures_ = 0;
};

}  // namespace bench
