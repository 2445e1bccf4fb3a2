#include <sptc/spgemm/host.hpp>

#include <algorithm>
#include <vector>

namespace sptc::detail::spgemm {
namespace {

/// Calls `body(entry of A, entry of B)` for each multiplication of a row.
template <class Body>
void for_products(const Pattern& a, const Pattern& b, std::int64_t row, const Body& body) {
  for (std::int64_t e = a.offsets[row], end = a.offsets[row + 1]; e < end; ++e) {
    const std::int64_t middle = a.indices[e];
    for (std::int64_t f = b.offsets[middle], last = b.offsets[middle + 1]; f < last; ++f)
      body(e, f);
  }
}

/// Calls `done(row, its columns)`, which are in no order.
template <class Done>
void collect_columns(const Pattern& a, const Pattern& b, std::int64_t first, std::int64_t end,
                     const Done& done) {
  std::vector<std::int32_t> last_row(b.columns, -1);
  std::vector<std::int32_t> columns;
  for (std::int64_t row = first; row < end; ++row) {
    columns.clear();
    for_products(a, b, row, [&](std::int64_t /*e*/, std::int64_t f) {
      const auto column = static_cast<std::int32_t>(b.indices[f]);
      if (last_row[column] == row) return;
      last_row[column] = static_cast<std::int32_t>(row);
      columns.push_back(column);
    });
    done(row, columns);
  }
}

}  // namespace

void count_on_host(const Pattern& a, const Pattern& b, std::int64_t first, std::int64_t end,
                   std::int32_t* counts) {
  collect_columns(a, b, first, end,
                  [&](std::int64_t row, const std::vector<std::int32_t>& columns) {
                    counts[row] = static_cast<std::int32_t>(columns.size());
                  });
}

void list_on_host(const Pattern& a, const Pattern& b, std::int64_t first, std::int64_t end,
                  const std::int64_t* offsets, std::int32_t* indices) {
  collect_columns(a, b, first, end, [&](std::int64_t row, std::vector<std::int32_t>& columns) {
    std::sort(columns.begin(), columns.end());
    std::copy(columns.begin(), columns.end(), indices + offsets[row]);
  });
}

void sum_on_host(const Csr& a, const Csr& b, const Pattern& c, std::int64_t first, std::int64_t end,
                 double* values) {
  std::vector<double> sums(c.columns);
  for (std::int64_t row = first; row < end; ++row) {
    for_products(a.pattern, b.pattern, row, [&](std::int64_t e, std::int64_t f) {
      sums[b.pattern.indices[f]] += a.values[e] * b.values[f];
    });
    for (std::int64_t e = c.offsets[row]; e < c.offsets[row + 1]; ++e) {
      values[e] = sums[c.indices[e]];
      sums[c.indices[e]] = 0;
    }
  }
}

}  // namespace sptc::detail::spgemm
