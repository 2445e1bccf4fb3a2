// A matrix in plain host arrays, as it comes from a file.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

namespace sptc::detail {

template <class Value>
struct HostCsr {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> indices;
  std::vector<Value> values;

  std::int64_t entries() const { return static_cast<std::int64_t>(indices.size()); }
  void add(std::int64_t column, Value value) {
    indices.push_back(static_cast<std::int32_t>(column));
    values.push_back(value);
  }
  void end_row() { offsets.push_back(entries()); }
};

/// For double and std::complex<double>; see sptc::read_matrix_market.
template <class Value>
HostCsr<Value> read_host_csr(const std::string& path);

}  // namespace sptc::detail
