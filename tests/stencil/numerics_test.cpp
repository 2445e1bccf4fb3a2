// Results that mathematics dictates, and the behaviour at the ends of the number range.
#include <gmock/gmock.h>

#include <cmath>

#include "cases.hpp"

namespace test {
namespace {

class Numerics : public VariantTest {};
SPTC_FOR_ALL_VARIANTS(Numerics);

void fill(Values& values, const std::function<double(const Index&)>& function) {
  for_box({{}, values.extent}, [&](const Index& i) { values(i) = function(i); });
}

/// The central weights of order 2 radius for a second derivative.
std::vector<double> second_derivative(int radius) {
  std::vector<double> weights(2 * radius + 1);
  double factor = -2;
  for (int k = 1; k <= radius; ++k) {
    factor *= -static_cast<double>(radius - k + 1) / (radius + k);
    weights[radius + k] = weights[radius - k] = factor / (k * k);
    weights[radius] -= 2 * weights[radius + k];
  }
  return weights;
}

TEST_P(Numerics, APeriodicGridWhoseNeighboursCoincide) {
  Case c(Stencil::star(2, {-1, 2, -1}, {Boundary::periodic}), {4, 2});
  c.x.data = {1, 2, 3, 4, 5, 6, 7, 8};
  EXPECT_THAT(run(GetParam(), c).y.data, testing::ElementsAre(-10, -6, -2, 2, -2, 2, 6, 10));
}

TEST_P(Numerics, EachRuleOnALine) {
  const std::vector<std::pair<Boundary, std::vector<double>>> expected{
      {{Boundary::zero}, {16, 25, 2}},
      {{Boundary::fixed, 5}, {21, 25, 42}},
      {{Boundary::periodic}, {19, 25, 10}},
      {{Boundary::mirror}, {18, 25, 18}}};
  for (const auto& [boundary, y] : expected) {
    Case c(Stencil::box(1, {1, 0, 8}, boundary), {3});
    c.x.data = {1, 2, 3};
    EXPECT_EQ(run(GetParam(), c).y.data, y) << "rule " << boundary.rule;
  }
}

// All the numbers are small integers, so that even bf16 holds them.
TEST_P(Numerics, IsExactOnPolynomials) {
  for (int dimensions = 1; dimensions <= 3; ++dimensions) {
    Case c(Stencil::star(dimensions, {-1, 16, -30, 16, -1}, {Boundary::filled}), {3, 3, 3});
    const auto at = [](const Index& i, int d) { return static_cast<double>(i[d] - 3); };
    fill(c.x, [&](const Index& i) {
      return std::pow(at(i, 0), 4) + std::pow(at(i, 1), 3) + at(i, 0) * at(i, 2) * at(i, 2);
    });
    const Values y = run(GetParam(), c).y;
    for_box(c.box, [&](const Index& i) {
      const double laplacian = 12 * at(i, 0) * at(i, 0) + (dimensions > 1 ? 6 * at(i, 1) : 0) +
                               (dimensions > 2 ? 2 * at(i, 0) : 0);
      EXPECT_EQ(y(i), 12 * laplacian);
    });
  }
}

TEST_P(Numerics, ConvergesAtTheOrderOfTheStencil) {
  const bool fp64 = GetParam().bytes == 8 && GetParam().precision == Precision::native;
  const bool fp32 = GetParam().bytes > 2 && (GetParam().precision == Precision::native ||
                                             GetParam().precision == Precision::fp32);
  // Narrow types show only low orders, on coarse grids, before their rounding takes over.
  for (int radius = 1; radius <= (fp64 ? 5 : fp32 ? 2 : 1); ++radius) {
    const auto error = [&](int n) {
      const double h = 2 * M_PI / n;
      Case c(Stencil::star(2, second_derivative(radius), {Boundary::periodic}), {n, n});
      c.alpha = 1 / (h * h);
      fill(c.x, [&](const Index& i) { return std::cos(h * static_cast<double>(i[0] + i[1])); });
      return std::fabs(run(GetParam(), c).y({}) + 2);
    };
    const int n = fp32 ? 12 : 3;
    EXPECT_NEAR(std::log2(error(n) / error(2 * n)), 2 * radius, 0.2) << "radius " << radius;
  }
}

TEST_P(Numerics, AnyUnitsGiveTheSameDigits) {
  const Case c(random_stencil(2, 2, false), {9, 20});
  const Values y = run(GetParam(), c).y;
  const int most = GetParam().bytes == 8 ? 900 : 90;
  const bool half = GetParam().bytes == 2;
  for (const int exponent : {most, -most}) {
    Case scaled = c;
    for (Stencil::Term& term : scaled.stencil.terms)
      term.weight = std::ldexp(term.weight, -exponent);
    for (double& x : scaled.x.data) x = std::ldexp(x, half ? 0 : exponent);
    scaled.alpha = std::ldexp(1, half ? exponent : 0);
    EXPECT_EQ(run(GetParam(), scaled).y.data, y.data) << "exponent " << exponent;
  }
}

TEST_P(Numerics, FollowsAFieldThatGrowsOrDecaysAlongTheMarch) {
  if (GetParam().bytes == 2) GTEST_SKIP() << "the stored type has no such range";
  for (const int sign : {1, -1}) {
    Case c(random_stencil(2, 1, false), {800, 8});
    for_box(c.box, [&](const Index& i) {
      c.x(i) = std::ldexp(c.x(i), sign * static_cast<int>(i[0] - 400) / 6);
    });
    EXPECT_TRUE(agrees(GetParam(), c));
  }
}

TEST_P(Numerics, AnInfinityReachesItsPointsAndStaysNearThem) {
  Case c(random_stencil(2, 2, true), {20, 140});
  c.x({10, 70}) = INFINITY;
  const Outcome outcome = run(GetParam(), c);
  const Values& y = outcome.y;
  const int rows = outcome.report.units.find("wgmma") == std::string::npos ? 2 : 2 + 3;
  for (const Stencil::Term& term : c.stencil.terms) {
    EXPECT_FALSE(std::isfinite(y({10 - term.offset[0], 70 - term.offset[1]})));
  }
  c.x({10, 70}) = 0;
  const Values clean = reference(c).y;
  for_box(c.box, [&](const Index& i) {
    if (std::abs(i[0] - 10) > rows || std::abs(i[1] - 70) > 24) {
      ASSERT_NEAR(y(i), clean(i), 0.02);
    }
  });
}

TEST_P(Numerics, AlphaZeroOnlyScalesY) {
  Case c(random_stencil(2, 1, false), {5, 20}, sptc::Polynomial{{1, 2, 3}});
  c.alpha = 0;
  c.set_beta(2);
  std::fill(c.x.data.begin(), c.x.data.end(), NAN);
  c.source = c.x;
  EXPECT_EQ(run(GetParam(), c).y.data, reference(c).y.data);
}

TEST_P(Numerics, AStencilWithoutTermsGivesTheSource) {
  Case c(Stencil{2, {}}, {5, 20});
  c.source = c.random_values(1);
  EXPECT_EQ(run(GetParam(), c).y.data, c.source->data);
}

TEST_P(Numerics, RepeatsItsBits) {
  const Case c(random_stencil(2, 1, false, {Boundary::mirror}), {12, 140},
               sptc::Polynomial::steps(2));
  EXPECT_EQ(run(GetParam(), c).y.data, run(GetParam(), c).y.data);
}

}  // namespace
}  // namespace test
