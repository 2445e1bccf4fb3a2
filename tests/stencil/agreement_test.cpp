// Every method against the plain loop.
#include <gmock/gmock.h>

#include <sptc/stencil/direct/pattern.hpp>

#include "cases.hpp"

namespace test {
namespace {

class Agreement : public VariantTest {
 protected:
  static bool emulated() { return GetParam().site == Site::emulator; }
  static bool has_unrolled_kernels() {
    return GetParam().method == Method::direct && GetParam().site != Site::host;
  }
  static bool takes_any_stencil() {
    return GetParam().method == Method::direct || GetParam().method == Method::automatic;
  }
};
SPTC_FOR_ALL_VARIANTS(Agreement);

const std::vector<Boundary> boundaries{{Boundary::zero},
                                       {Boundary::fixed, -0.75},
                                       {Boundary::periodic},
                                       {Boundary::mirror},
                                       {Boundary::filled}};

/// Pads the rows of a Case to whole chunks, which lets the kernels take their fastest path.
void align(Case& c) {
  c.layout.padding = c.y_layout.padding =
      c.stencil.fields > 1
          ? 0
          : static_cast<int>(-c.x.extent[c.layout.left ? 0 : c.stencil.dimensions - 1] & 7);
}

TEST_P(Agreement, EveryRadiusAndBoundary) {
  for (int radius = 1; radius <= Stencil::max_radius; ++radius) {
    for (const Boundary& boundary : boundaries) {
      SCOPED_TRACE(testing::Message() << "radius " << radius << ", rule " << boundary.rule);
      EXPECT_TRUE(agrees(GetParam(), {random_stencil(1, radius, false, boundary), {1100}}));
      Case plane(random_stencil(2, radius, (radius + boundary.rule) % 4 == 0, boundary),
                 {emulated() ? 3 : 21, emulated() ? 40 : 150});
      align(plane);
      EXPECT_TRUE(agrees(GetParam(), plane));
      // The emulator is slow in a volume, so there the radii take turns at the boundaries.
      if (emulated() && radius % 5 != boundary.rule) continue;
      const bool star = radius > (emulated() ? 2 : 4) || boundary.rule == Boundary::periodic;
      EXPECT_TRUE(agrees(GetParam(),
                         {random_stencil(3, radius, star, boundary), {3, emulated() ? 2 : 9, 24}}));
    }
  }
}

TEST_P(Agreement, SizesAroundTheTileEdges) {
  int turn = 0;
  for (const int edge : {2, 8, 64, 128, 256, 512, 1024}) {
    for (const int width : {edge - 1, edge, edge + 1}) {
      const Boundary& boundary = boundaries[turn++ % boundaries.size()];
      SCOPED_TRACE(testing::Message() << "width " << width << ", rule " << boundary.rule);
      EXPECT_TRUE(agrees(GetParam(), {random_stencil(1, 7, false, boundary), {width}}));
      Case plane(random_stencil(2, 1, false, boundary), {1 + turn % 5, width});
      if (turn % 2 == 0) align(plane);
      EXPECT_TRUE(agrees(GetParam(), plane));
      if (edge > 128) continue;
      Case volume(random_stencil(3, 1, true, boundary), {2, width <= 9 ? width + 8 : 2, width});
      align(volume);
      EXPECT_TRUE(agrees(GetParam(), volume));
    }
  }
}

TEST_P(Agreement, MarchesOfManyStages) {
  const bool slow = emulated() && GetParam().method != Method::direct;
  const int radius = slow ? 1 : 4;
  for (Case c :
       {Case(random_stencil(1, 3, false, boundaries[2]),
             {GetParam().site == Site::gpu ? 1'000'001 : 70'001}),
        Case(random_stencil(2, radius, true, boundaries[1]), {slow ? 140 : 300, slow ? 530 : 1100}),
        Case(random_stencil(3, 1, true, boundaries[4]), {slow ? 9 : 40, 19, slow ? 20 : 270})}) {
    align(c);
    c.layout.offset = c.y_layout.offset = 3;
    c.set_beta(-0.5);
    EXPECT_TRUE(agrees(GetParam(), c));
  }
}

TEST_P(Agreement, LongMarchesOverUnalignedRows) {
  const bool slow = emulated() && GetParam().method != Method::direct;
  for (const Boundary& across : {boundaries[1], boundaries[3]}) {
    for (Case c :
         {Case(random_stencil(2, slow ? 1 : 4, true, boundaries[1]), {slow ? 70 : 300, 131}),
          Case(random_stencil(3, slow ? 1 : 2, false, boundaries[1]), {slow ? 9 : 70, 5, 31})}) {
      c.stencil.sides[c.stencil.dimensions - 2].fill(across);
      if (across.rule == Boundary::mirror) c.source = c.random_values(1);
      EXPECT_TRUE(agrees(GetParam(), c)) << "rule " << across.rule;
    }
  }
}

// An odd width gives the rows every skew in turn. There are tiles at each side, and between them.
TEST_P(Agreement, SkewedRowsOfEachPattern) {
  if (!has_unrolled_kernels()) GTEST_SKIP() << "only direct has these kernels, and not for a CPU";
  const int tile = GetParam().bytes == 8 ? 64 : GetParam().bytes == 4 ? 128 : 256;
  int turn = 0;
  for (const auto& [dimensions, radius, star] : sptc::detail::stencil::patterns) {
    if (dimensions == 1 || (dimensions == 3 && radius > 2 && !star)) continue;
    for (int rule = 0; rule < (radius > 1 ? 2 : 5); ++rule, ++turn) {
      // A radius of 3 or 7 has the kernel of the next.
      Stencil stencil = random_stencil(dimensions, star && radius > 2 ? radius - turn % 2 : radius,
                                       star, boundaries[turn % 5]);
      if (turn % 3 == 0) stencil.sides[0].fill(boundaries[(turn + 1) % 5]);
      const int beyond = 2 * (turn % 5) - 3;
      Case c(stencil, dimensions == 2 ? Index{2 * radius + 19, 8 * tile + beyond}
                                      : Index{4, radius == 1 ? 35 : 19, 2 * tile + beyond});
      c.layout.offset = turn % 8;
      c.y_layout.offset = turn % 7;
      if (turn % 4 == 1) c.set_beta(0.5);
      if (turn % 4 == 2) c.gain = {1, c.random_values(1)};
      EXPECT_TRUE(agrees(GetParam(), c))
          << "radius " << radius << " in " << dimensions << ", turn " << turn;
    }
  }
}

TEST_P(Agreement, TheWidestBoxesWithOneAddendOrTwo) {
  if (!has_unrolled_kernels()) GTEST_SKIP() << "only direct has these kernels, and not for a CPU";
  for (const int radius : {7, 8}) {
    for (const double beta : {0.0, 0.5}) {
      Case c(random_stencil(2, radius, false, boundaries[radius % 5]), {19, 264});
      c.source = c.random_values(1);
      c.set_beta(beta);
      EXPECT_TRUE(agrees(GetParam(), c)) << "radius " << radius << ", beta " << beta;
    }
  }
}

TEST_P(Agreement, SkewedRowsOfAWholeStep) {
  if (!has_unrolled_kernels()) GTEST_SKIP() << "only direct has these kernels, and not for a CPU";
  int turn = 0;
  for (const int width : {1, 3, 17, 129, 131, 255}) {
    for (const int dimensions : {2, 3}) {
      const int radius = 1 << turn++ / 2 % 4;
      Case c(random_stencil(dimensions, radius, true, boundaries[turn % 5]),
             dimensions == 2 ? Index{30, 4 * width - 1} : Index{5, 7, width});
      c.gain = {1, c.random_values(1)};
      c.diagonal = {1, c.random_values(1)};
      c.set_previous({1, c.random_values(1)});
      c.source = c.random_values(1);
      c.sponge = c.random_values(1);
      // The sponge has the layout of x, so its skew is y's only the first time.
      for (const int offset : {1, 2}) {
        c.layout.offset = offset;
        c.y_layout.offset = 1;
        EXPECT_TRUE(agrees(GetParam(), c))
            << width << " wide in " << dimensions << ", offset " << offset;
      }
    }
  }
}

TEST_P(Agreement, StepsAndPolynomialsByEveryFusion) {
  for (const Fusion fusion : {Fusion::none, Fusion::wide, Fusion::blocked}) {
    if (fusion == Fusion::blocked && !takes_any_stencil()) continue;
    for (const Boundary& boundary : boundaries) {
      SCOPED_TRACE(testing::Message() << "rule " << boundary.rule);
      const bool steps = (boundary.rule + static_cast<int>(fusion)) % 2 == 0;
      Case c(random_stencil(2, 1, false, boundary), {9, 30},
             steps ? sptc::Polynomial::steps(3) : sptc::Polynomial{{0.5, -1, 0, 2}});
      c.fusion = fusion;
      c.source = c.random_values(1);
      c.alpha = -1.5;
      c.set_beta(0.25);
      const Outcome outcome = run(GetParam(), c);
      EXPECT_TRUE(agrees(GetParam(), c, outcome));
      EXPECT_THAT(outcome.report.reason,
                  testing::HasSubstr(fusion == Fusion::none   ? "3 passes"
                                     : fusion == Fusion::wide ? "one wide stencil"
                                                              : "blocked in time"));
    }
  }
}

TEST_P(Agreement, MoreStepsThanOnePassHolds) {
  for (const Boundary& boundary : {boundaries[1], boundaries[4]}) {
    Case c(random_stencil(1, 2, false, boundary), {200}, sptc::Polynomial::steps(11));
    c.polynomial.coefficients.back() = 3;
    c.source = c.random_values(1);
    c.fusion = Fusion::wide;
    const Outcome outcome = run(GetParam(), c);
    EXPECT_TRUE(agrees(GetParam(), c, outcome));
    EXPECT_THAT(outcome.report.reason, testing::HasSubstr("11 steps take 3 passes"));
  }
}

/// Draws everything that a call can vary.
class RandomCase {
 public:
  RandomCase(unsigned seed, bool irregular, bool small)
      : random_(seed), irregular_(irregular), small_(small) {}

  Case make() {
    const int dimensions = 1 + below(3);
    const int degree = below(3) == 0 ? below(dimensions == 3 ? 4 : 6) : 1;
    sptc::Polynomial polynomial = sptc::Polynomial::steps(degree);
    if (below(2) == 0) {
      for (double& coefficient : polynomial.coefficients) coefficient = (below(8) - 3.5) / 4;
    }
    Index size{};
    const std::array most{small_ ? 700 : 9000, small_ ? 20 : 200, small_ ? 7 : 30};
    for (std::int64_t& extent : size)
      extent = 1 + below(below(4) == 0 ? 3 : most.at(dimensions - 1));
    Case c(stencil(dimensions, degree > 1 || (small_ && dimensions == 3) ? 2 : 8), size, polynomial,
           below(3));
    c.alpha = below(2) == 0 ? 1 : -0.3;
    c.set_beta(below(2) == 0 ? 0 : 1.7);
    if (below(3) == 0) c.source = c.random_values(c.stencil.fields);
    if (irregular_ && below(4) == 0)
      c.coefficients = c.random_values(static_cast<int>(c.stencil.terms.size()));
    c.layout = layout(below(2) == 0);
    c.y_layout = below(2) == 0 ? c.layout : layout(irregular_ ? below(2) == 0 : c.layout.left);
    if (below(4) != 0) c.fusion = static_cast<Fusion>(below(3));
    return c;
  }

  /// Time steps with factors, point sources and receivers. A `pipelined` case is a small 3-D star.
  Case make_steps(bool pipelined) {
    const int dimensions = pipelined ? 3 : 1 + below(3);
    const int steps = pipelined       ? 2 + below(5)
                      : below(2) == 0 ? 1
                                      : 2 + below(dimensions == 3 ? 2 : 5);
    Stencil s = stencil(dimensions, steps > 1 || dimensions == 3 ? 2 : 8);
    Index size{};
    const std::array most{small_ ? 700 : 9000, small_ ? 20 : 200, small_ ? 7 : 30};
    for (std::int64_t& extent : size) extent = 1 + below(most.at(dimensions - 1));
    if (pipelined) {
      s.terms = random_stencil(3, 1, true).terms;
      s.fields = 1;
      size = {2 + below(8), 2 + below(below(3) == 0 ? 60 : 9), 2 + below(below(3) == 0 ? 140 : 9)};
    }
    Case c(s, size, sptc::Polynomial::steps(steps), below(3));
    c.layout = c.y_layout = {!pipelined && below(2) == 0, 0, below(9)};
    if (below(2) == 0) align(c);
    if (irregular_ && !pipelined && below(3) == 0) c.y_layout = layout(below(2) == 0);
    c.fusion = pipelined ? Fusion::pipelined : static_cast<Fusion>(below(3));
    if (below(3) != 0) draw_factors(c, steps == 1);
    if (below(4) == 0 && !c.previous) {
      for (double& coefficient : c.polynomial.coefficients) coefficient = (below(8) - 3.5) / 4;
      c.alpha = -0.3;
      c.set_beta(1.7);
    } else {
      c.point_sources = points(c);
      c.receivers = points(c);
      if (!c.point_sources.empty()) c.receivers.push_back(c.point_sources.front());
      c.time_step = below(3);
    }
    return c;
  }

 private:
  int below(int count) { return static_cast<int>(random_() % count); }

  void draw_factors(Case& c, bool two_levels) {
    const auto factor = [&]() -> std::optional<Factor> {
      const int kind = below(3);
      if (kind == 0) return {};
      if (kind == 1) return Factor{(below(8) - 3.5) / 4};
      return Factor{1, c.random_values(c.stencil.fields)};
    };
    c.gain = factor();
    c.diagonal = factor();
    if (const auto previous = factor(); previous && two_levels) c.set_previous(*previous);
    if (const auto f = factor()) {
      c.source = f->values;
      if (!f->values) c.constant = f->number;
    }
    if (below(2) == 0) c.sponge = c.random_values(c.stencil.fields);
  }

  /// Anywhere in the Views, and some of them twice.
  std::vector<sptc::GridPoint> points(const Case& c) {
    std::vector<sptc::GridPoint> list(below(12));
    for (sptc::GridPoint& point : list) {
      point.field = below(c.stencil.fields);
      for (int d = 0; d < c.stencil.dimensions; ++d) {
        point.index[d] =
            below(2) == 0 ? below(static_cast<int>(c.x.extent[d]))
                          : c.box.begin[d] + below(static_cast<int>(c.box.end[d] - c.box.begin[d]));
      }
    }
    if (list.size() > 2) list.back() = list.front();
    return list;
  }

  Layout layout(bool left) {
    return {left, irregular_ ? below(8) : 0, below(9), irregular_ && below(8) == 0 ? 3 : 1};
  }

  Stencil stencil(int dimensions, int most_radius) {
    Stencil s;
    s.dimensions = dimensions;
    s.fields = irregular_ && below(3) == 0 ? 2 + below(2) : 1;
    const int radius = 1 + below(most_radius);
    s.terms.resize(1 + below(9));
    for (Stencil::Term& term : s.terms) {
      term = {{}, (below(200) - 99.5) / 300, below(s.fields), below(s.fields)};
      for (int d = 0; d < dimensions; ++d)
        term.offset[d] = below(2) * (below(2 * radius + 1) - radius);
    }
    for (auto& sides : s.sides) {
      for (Boundary& side : sides) {
        side = boundaries[below(5)];
        side.value *= below(4);
      }
      if (sides[0].rule == Boundary::periodic || sides[1].rule == Boundary::periodic)
        sides.fill({Boundary::periodic});
    }
    return s;
  }

  std::mt19937 random_;
  bool irregular_;
  bool small_;
};

TEST_P(Agreement, RandomCalls) {
  const unsigned first =
      1000 * (GetParam().bytes + 10 * static_cast<unsigned>(GetParam().precision));
  const unsigned count = takes_any_stencil() ? 150 : 30;
  for (unsigned seed = first; seed < first + count; ++seed) {
    RandomCase random(seed, takes_any_stencil() && seed % 2 == 0, emulated());
    EXPECT_TRUE(agrees(GetParam(), random.make())) << "seed " << seed;
    EXPECT_TRUE(agrees(GetParam(), random.make_steps(false))) << "time steps of seed " << seed;
  }
}

TEST_P(Agreement, StepsOfASmallStarInAVolume) {
  if (!takes_any_stencil()) return;
  for (unsigned seed = 0; seed < (emulated() ? 40 : 150); ++seed) {
    const Case c = RandomCase(seed + 1000 * GetParam().bytes, false, true).make_steps(true);
    const Outcome outcome = run(GetParam(), c);
    EXPECT_TRUE(agrees(GetParam(), c, outcome)) << "seed " << seed;
    const std::vector<double>& polynomial = c.polynomial.coefficients;
    if (GetParam().site != Site::host && GetParam().bytes > 2 &&
        (polynomial[0] == 0 || polynomial.size() <= 5)) {
      EXPECT_THAT(outcome.report.reason, testing::HasSubstr("pipelined")) << "seed " << seed;
    }
  }
}

TEST_P(Agreement, ALeapfrogStepInAMediumWithASponge) {
  for (const int radius : {1, 2, 4, 8}) {
    for (const int dimensions : {2, 3}) {
      if (emulated() && !takes_any_stencil() && (dimensions == 3) != (radius == 1)) continue;
      const Index size =
          dimensions == 2 ? Index{19, 530 + radius} : Index{3, emulated() ? 9 : 21, 130 + radius};
      Case c(random_stencil(dimensions, radius, true, boundaries[radius % 5]), size);
      if (radius != 2) align(c);
      c.gain = {1, c.random_values(1)};
      c.diagonal = {2};
      // With fewer fields in shared memory, there is room for wider tiles.
      EXPECT_TRUE(agrees(GetParam(), c))
          << "radius " << radius << " in " << dimensions << ", undamped";
      c.set_previous({-1});
      c.sponge = c.random_values(1);
      c.point_sources = c.receivers = {{c.box.begin}};
      EXPECT_TRUE(agrees(GetParam(), c)) << "radius " << radius << " in " << dimensions;
    }
  }
}

TEST_P(Agreement, PointsWithinFusedSteps) {
  for (const Fusion fusion : {Fusion::wide, Fusion::blocked}) {
    if (fusion == Fusion::blocked && !takes_any_stencil()) continue;
    for (const Boundary& boundary : boundaries) {
      Case c(random_stencil(2, 1, false, boundary), {emulated() ? 40 : 400, emulated() ? 70 : 300},
             sptc::Polynomial::steps(4));
      c.fusion = fusion;
      for (int k = 0; k < 40; k += 3) {
        c.point_sources.push_back({{k, k}});
        c.receivers.push_back({{c.box.begin[0] + k, c.box.begin[1] + k + 1}});
      }
      c.receivers.push_back({{c.box.end[0] - 1, c.box.end[1] - 1}});
      const Outcome outcome = run(GetParam(), c);
      EXPECT_TRUE(agrees(GetParam(), c, outcome)) << "rule " << boundary.rule;
      EXPECT_THAT(outcome.report.reason, testing::HasSubstr("tiles done again"));
    }
  }
}

}  // namespace
}  // namespace test
