// Hopper's kernels of `swapped`, at the edges of their tiles, strips and rings.
#include <gmock/gmock.h>

#include <cmath>

#include <sptc/stencil/passes.hpp>

#include "cases.hpp"
#include "support/places.hpp"

namespace test {
namespace {

std::vector<Variant> warpgroup_variants() {
  std::vector<Variant> variants;
  for (const Site site : {Site::emulator, Site::gpu}) {
    for (const SparseKernel kernel : {SparseKernel::tiled, SparseKernel::marching}) {
      variants.push_back({site, Method::swapped, Precision::f16, 2, kernel});
      variants.push_back({site, Method::swapped, Precision::fp32, 4, kernel});
      if (site == Site::gpu) variants.push_back({site, Method::swapped, Precision::f16, 4, kernel});
    }
  }
  return variants;
}

class Warpgroups : public VariantTest {
 protected:
  void SetUp() override {
    VariantTest::SetUp();
    if (IsSkipped() || !on_gpu()) return;
    const Kokkos::DefaultExecutionSpace exec;
    if (!sptc::detail::stencil::has_warpgroups(sptc::detail::executor_of(exec)))
      GTEST_SKIP() << "needs a Hopper GPU, and CUDA 12.5 or later";
  }

  static bool on_gpu() { return GetParam().site == Site::gpu; }
  static bool tiled() { return GetParam().sparse_kernel == SparseKernel::tiled; }
  static bool half() { return GetParam().bytes == 2; }
  static int most_radius() { return tiled() || half() ? 8 : 7; }
  /// Of a tile or a strip.
  static int width() { return tiled() ? 128 : half() ? 1024 : 512; }

  static Outcome run_on_warpgroups(const Case& c) {
    Outcome outcome = run(GetParam(), c);
    EXPECT_THAT(outcome.report.units,
                testing::HasSubstr(tiled() ? "wgmma in tiles" : "wgmma in marches"));
    return outcome;
  }
  static void check(const Case& c) { EXPECT_TRUE(agrees(GetParam(), c, run_on_warpgroups(c))); }
};
INSTANTIATE_TEST_SUITE_P(Stencil, Warpgroups, testing::ValuesIn(warpgroup_variants()),
                         [](const auto& each) { return name(each.param); });

Boundary rule(int number) {
  const std::array<Boundary, 5> rules{{{Boundary::zero},
                                       {Boundary::fixed, -0.75},
                                       {Boundary::periodic},
                                       {Boundary::mirror},
                                       {Boundary::filled}}};
  return rules.at(number % rules.size());
}

TEST_P(Warpgroups, EveryRadius) {
  for (int radius = 0; radius <= most_radius(); ++radius) {
    SCOPED_TRACE(testing::Message() << "radius " << radius);
    check({random_stencil(2, radius, false, rule(radius)), {9, 40}});
  }
  check({random_stencil(2, most_radius(), true), {9, 40}});
}

TEST_P(Warpgroups, EachBoundaryAtAnyAlignment) {
  for (int turn = 0; turn < (on_gpu() ? 40 : 10); ++turn) {
    SCOPED_TRACE(testing::Message() << "turn " << turn);
    const std::array widths{width() + 8, width() - 1, 3, width() + 1, width(), 2 * width() + 5, 9};
    Case c(random_stencil(2, on_gpu() ? 7 : 2, turn % 3 == 0, rule(turn)),
           {on_gpu() ? 21 : 10, widths.at(turn % widths.size())});
    c.layout.offset = turn % 4 * 3;
    c.y_layout.offset = turn / 2 % 2;
    if (turn % 3 == 1) c.source = c.random_values(1);
    check(c);
  }
}

TEST_P(Warpgroups, ManyTurnsOfEachGroup) {
  Case c(random_stencil(2, 1, true, rule(2)), {on_gpu() ? 30000 : tiled() ? 840 : 330, 16});
  c.set_beta(-0.5);
  check(c);
}

TEST_P(Warpgroups, AWholeStep) {
  for (const int columns : {width(), width() + 3}) {
    Case c(random_stencil(2, 1, false), {7, columns});
    c.gain = c.diagonal = Factor{1, c.random_values(1)};
    c.set_previous({-1});
    c.sponge = c.random_values(1);
    c.source = c.random_values(1);
    check(c);
  }
}

TEST_P(Warpgroups, Volumes) {
  if (!tiled()) GTEST_SKIP() << "only planes are marched through";
  for (int turn = 0; turn < 5; ++turn) {
    SCOPED_TRACE(testing::Message() << "turn " << turn);
    Case c(random_stencil(3, on_gpu() ? 4 : 1, turn % 2 != 0, rule(turn)),
           {on_gpu() ? 5 : 3, 17, turn < 2 ? 136 : 21});
    if (turn % 2 == 0) c.source = c.random_values(1);
    check(c);
  }
  check({random_stencil(3, 8, true), {2, 3, 24}});
}

TEST_P(Warpgroups, FloatsHaveAScaleForEachPatch) {
  if (half()) GTEST_SKIP() << "the stored type has no such range";
  Case c(random_stencil(2, 1, false), {200, 24});
  for_box(c.box, [&](const Index& i) { c.x(i) = std::ldexp(c.x(i), -static_cast<int>(i[0]) / 6); });
  check(c);
  Case across(random_stencil(2, 1, false), {5, 700});
  for_box(across.box, [&](const Index& i) {
    across.x(i) = std::ldexp(across.x(i), static_cast<int>(i[1]) / 12);
  });
  check(across);
}

TEST_P(Warpgroups, AnInfinitySpreadsThreeRowsAtMost) {
  Case c(random_stencil(2, 3, false), {24, 40});
  c.x({13, 20}) = INFINITY;
  const Values y = run_on_warpgroups(c).y;
  for_box(c.box, [&](const Index& i) {
    const auto rows = std::abs(i[0] - 13);
    const auto columns = std::abs(i[1] - 20);
    if (rows <= 3 && columns <= 3) {
      EXPECT_FALSE(std::isfinite(y(i)));
    } else if (rows > 3 + 3 || columns > 8) {
      EXPECT_TRUE(std::isfinite(y(i)));
    }
  });
}

TEST_P(Warpgroups, TheEmulatorHasTheSameBits) {
  if (!on_gpu()) GTEST_SKIP() << "it is the emulator";
  const Case c(random_stencil(2, 7, false), {9, 40});
  Variant emulated = GetParam();
  emulated.site = Site::emulator;
  EXPECT_EQ(run_on_warpgroups(c).y.data, run(emulated, c).y.data);
}

}  // namespace
}  // namespace test
