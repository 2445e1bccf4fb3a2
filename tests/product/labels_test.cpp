// Kokkos Tools see each kernel, under a name of ours.
#include <gmock/gmock.h>

#include <set>

#include "spmm/several.hpp"

namespace test {
namespace {

std::set<std::string> kernels_seen;
int kernels_open = 0;

void begin_kernel(const char* label, std::uint32_t /*device*/, std::uint64_t* /*number*/) {
  EXPECT_EQ(kernels_open++, 0) << label << " is inside another kernel";
  kernels_seen.insert(label);
}

class Labels : public PlaceTest {};

TEST_P(Labels, NameTheKernelsOfEachMethod) {
  using sptc::Method;
  namespace tools = Kokkos::Tools::Experimental;
  const Matrix A = laplacian(9, 8);
  tools::set_begin_parallel_for_callback(begin_kernel);
  tools::set_end_parallel_for_callback([](std::uint64_t /*number*/) { --kernels_open; });
  for (const Method method : {Method::strips, Method::sliced, Method::patterns}) {
    kernels_seen.clear();
    multiply(A, ramp(72), {GetParam(), {method}});
    // On the host, the scalar methods are loops of Kokkos'.
    const bool launched = GetParam() == Place::gpu || method == Method::strips;
    EXPECT_THAT(
        kernels_seen,
        testing::Contains(testing::StartsWith(std::string("sptc::spmv") + (launched ? "::" : "") +
                                              (launched ? name(method) : ""))));
  }
  for (const Method method :
       {Method::rows, Method::tiles, Method::condensed, Method::matched, Method::cached}) {
    kernels_seen.clear();
    multiply_several(A, random_columns(72, 3), {GetParam(), {method, sptc::Precision::f16}});
    EXPECT_THAT(kernels_seen, testing::Contains(std::string("sptc::spmm::") + name(method)));
  }
  tools::set_begin_parallel_for_callback(nullptr);
  tools::set_end_parallel_for_callback(nullptr);
}

INSTANTIATE_TEST_SUITE_P(, Labels, both_places, place_name);

}  // namespace
}  // namespace test
