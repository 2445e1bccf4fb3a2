// One format serves every instruction shape, and any share of steps for a warp.
#include <sptc/spmv/strips/matrix.hpp>

#include "on_any_shape.hpp"
#include "support/places.hpp"
#include "support/reference.hpp"

namespace sptc::detail {

template <class Exec>
void check_variants(const Exec& exec, const test::Matrix& A, Precision precision) {
  const test::Vector x = test::random_vector(A.columns);
  const auto offsets = test::to_view<std::int64_t>(exec, A.offsets);
  const auto indices = test::to_view<std::int64_t>(exec, A.indices);
  const auto values = test::to_view<double>(exec, A.values);
  const auto x_view = test::to_view<double>(exec, x);
  const Pattern pattern{A.rows, A.columns, A.entries(), IndexArray(offsets.data()),
                        IndexArray(indices.data())};
  const auto tiling = strips::make_tiling(exec, pattern, {});
  for (int variant = 0; variant < variants(precision); ++variant) {
    auto matrix = strips::lay_out(exec, tiling, precision, variant == 0);
    strips::write_pattern(exec, orient(exec, pattern, false), tiling, matrix);
    strips::write_values(exec, ValueArray(values.data()), matrix);
    const auto y = test::to_view<double>(exec, test::Vector(A.rows, NAN));
    auto arguments = strips::arguments_of<double>(matrix, {1, x_view.data(), 0, nullptr, y.data()});
    arguments.warp_steps = variant == 0 ? strips::max_warp_steps : variant;
    if constexpr (is_gpu<Exec>) {
      gpu::run_variant(precision, variant, arguments);
    } else {
      emulated::run_variant(precision, variant, arguments);
    }
    Kokkos::fence();
    strips::finish_split_rows(exec, matrix, arguments);
    EXPECT_TRUE(test::keeps_contract(A, x, test::to_vector(y), precision))
        << name(precision) << ", variant " << variant;
  }
}

class Shapes : public test::PlaceTest {};
INSTANTIATE_TEST_SUITE_P(On, Shapes, test::both_places, test::place_name);

TEST_P(Shapes, AllServeStrips) {
  for (const test::NamedMatrix& each : test::awkward_matrices()) {
    SCOPED_TRACE(each.name);
    for (const Precision precision :
         {Precision::fp64, Precision::tf32, Precision::f16, Precision::bf16}) {
      test::with_space(GetParam(),
                       [&](auto exec) { check_variants(exec, each.make(), precision); });
    }
  }
}

}  // namespace sptc::detail
