// Measurements, as a table for people and as CSV.
#pragma once

#include <iosfwd>
#include <vector>

#include <sptc/report.hpp>

namespace bench {

/// A time of zero means that there was nothing of that kind to time.
struct Result {
  std::string input;
  std::string matrix_class;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;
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

  double speedup() const { return baseline_s / time_s; }
};

void write_csv_header(std::ostream& out);
void write_csv(std::ostream& out, const Result& result);

void write_table_header(std::ostream& out);
void write_table(std::ostream& out, const Result& result);
/// Geometric means for each class, method and precision.
void write_means(std::ostream& out, const std::vector<Result>& results);

}  // namespace bench
