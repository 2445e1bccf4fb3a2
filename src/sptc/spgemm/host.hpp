// Gustavson's method for C = A B on a CPU, for the rows from `first` to `end`.
#pragma once

#include <sptc/sparse/csr.hpp>

namespace sptc::detail::spgemm {

void count_on_host(const Pattern& a, const Pattern& b, std::int64_t first, std::int64_t end,
                   std::int32_t* counts);
void list_on_host(const Pattern& a, const Pattern& b, std::int64_t first, std::int64_t end,
                  const std::int64_t* offsets, std::int32_t* indices);
void sum_on_host(const Csr& a, const Csr& b, const Pattern& c, std::int64_t first, std::int64_t end,
                 double* values);

}  // namespace sptc::detail::spgemm
