// The interface of StencilOperator: Views as users have them, the report, and refusals.
#include <gmock/gmock.h>

#include <sptc/stencil.hpp>

#include "support/places.hpp"

namespace test {
namespace {

using sptc::Boundary;
using sptc::Method;
using sptc::Precision;
using sptc::Stencil;
using sptc::StencilOperator;
using testing::HasSubstr;
using Host = sptc::detail::HostExec;
using Plane = Kokkos::View<double**, Host>;

const Stencil laplacian = Stencil::star(2, {1, -2, 1});

template <class Call>
std::string refusal(const Call& call) {
  try {
    call();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "nothing was refused";
}

std::string refusal_of(const Stencil& stencil) {
  return refusal([&] { StencilOperator{stencil}; });
}

TEST(StencilOperator, TakesTwoTimeLevelsOfOneArray) {
  const Kokkos::View<double***, Kokkos::LayoutRight, Host> u("u", 3, 3, 2);
  const auto level = [&](int t) { return Kokkos::subview(u, Kokkos::ALL, Kokkos::ALL, t); };
  u(1, 1, 0) = 1;
  StencilOperator op(laplacian);
  op.apply(Host(), 2, level(0), 0, level(1));
  EXPECT_EQ(u(1, 1, 1), -8);
  EXPECT_EQ(u(0, 1, 1), 2);
  EXPECT_THAT(refusal([&] { op.apply(Host(), 1, level(1), 0, level(1)); }),
              HasSubstr("x and y overlap"));
}

TEST(StencilOperator, LeavesTheGhostsOutOfTheDefaultBox) {
  const Kokkos::View<float*, Host> x("x", 6);
  const Kokkos::View<float*, Host> y("y", 6);
  for (int i = 0; i < 6; ++i) x(i) = static_cast<float>(i * i * i * i);
  StencilOperator op(Stencil::star(1, {1, -2, 1}, {Boundary::filled}), {},
                     sptc::Polynomial::steps(2));
  op.apply(Host(), 1, Kokkos::View<const float*, Host>(x), 0, y);
  EXPECT_THAT(to_vector(y), testing::ElementsAre(0, 0, 24, 24, 0, 0));
}

TEST(StencilOperator, PlansAgainOnlyForOtherShapes) {
  StencilOperator op(laplacian, {Method::swapped, Precision::tf32});
  for (const int side : {4, 4, 0, 5})
    op.apply(Host(), 1, Plane("x", side, side), 0, Plane("y", side, side));
  EXPECT_EQ(op.report().analyses, 2);
  EXPECT_EQ(op.report().products, 3);
  EXPECT_THAT(to_string(op.report()),
              HasSubstr("method swapped, precision tf32, on emulated sparse tensor cores"));
}

TEST(StencilOperator, WarnsOfWeightsThatUnderflow) {
  StencilOperator op(Stencil::star(2, {1e-15, 1, 1}), {Method::swapped, Precision::f16});
  op.apply(Host(), 1, Plane("x", 2, 2), 0, Plane("y", 2, 2));
  EXPECT_EQ(op.report().underflows, 2);
}

TEST(StencilOperator, NamesTheLimitThatAStencilBreaks) {
  EXPECT_THAT(refusal_of({4, {}}), HasSubstr("1, 2 or 3 dimensions"));
  EXPECT_THAT(refusal_of({1, {{{-9}, 1}}}), HasSubstr("the radius is limited to 8"));
  EXPECT_THAT(refusal_of({1, {{{0, 1}, 1}}}), HasSubstr("offset on index 1"));
  EXPECT_THAT(refusal_of({1, {{{}, NAN}}}), HasSubstr("not finite"));
  EXPECT_THAT(refusal_of({1, {{{}, 1, 0, 2}}, 2}), HasSubstr("the fields are 0 to 1"));
  Stencil sides = laplacian;
  sides.sides[1][0] = {Boundary::periodic};
  EXPECT_THAT(refusal_of(sides), HasSubstr("index 1 is periodic on one side only"));
  sides.sides[1][0] = {Boundary::zero, 3};
  EXPECT_THAT(refusal_of(sides), HasSubstr("its rule is not `fixed`"));
  EXPECT_THAT(refusal([] { Stencil::box(2, {1, 2, 3}); }), HasSubstr("(2 radius + 1)^2"));
  EXPECT_THAT(refusal([] { sptc::Polynomial::steps(-1); }), HasSubstr("from 0 to"));
  EXPECT_THAT(refusal([] {
                StencilOperator(laplacian, {}, {{1, INFINITY}});
              }),
              HasSubstr("coefficient 1"));
  EXPECT_THAT(refusal([] { StencilOperator(laplacian, {Method::strips}); }),
              HasSubstr("auto, swapped, banded, direct"));
}

TEST(StencilOperator, RefusesABadCallBeforeItWrites) {
  const Plane x("x", 4, 5);
  const Plane y("y", 4, 5);
  Kokkos::deep_copy(y, 7);
  const auto with = [&](const Stencil& stencil, sptc::Options options, const auto& input,
                        const auto&... extras) {
    return refusal(
        [&] { StencilOperator(stencil, options).apply(Host(), 1, input, 0, y, extras...); });
  };
  const Kokkos::View<double***, Host> factors("factors", 4, 5, 5);
  EXPECT_THAT(with(laplacian, {}, Plane("x", 4, 6)),
              HasSubstr("y has extent 5 on index 1, but x has 6"));
  EXPECT_THAT(with(laplacian, {}, factors), HasSubstr("x has rank 3 but needs rank 2"));
  EXPECT_THAT(with(laplacian, {}, x, sptc::Source(y)), HasSubstr("the source and y overlap"));
  EXPECT_THAT(with(laplacian, {}, x, sptc::Box{{0, 0}, {4, 6}}),
              HasSubstr("from 0 to 6 on index 1"));
  EXPECT_THAT(
      with(Stencil::star(2, {1, -2, 1}, {Boundary::filled}), {}, x, sptc::Box{{0, 1}, {3, 4}}),
      HasSubstr("index 0 needs 1 ghost"));
  EXPECT_THAT(with(Stencil::star(2, {1}), {}, x, sptc::Coefficients(factors)),
              HasSubstr("has 1 terms"));
  EXPECT_THAT(with(laplacian, {Method::banded}, x, sptc::Coefficients(factors)),
              HasSubstr("because the coefficients vary"));
  EXPECT_THAT(with(laplacian, {Method::swapped}, x), HasSubstr("sparse tensor cores have no fp64"));
  EXPECT_THAT(std::vector<double>(y.data(), y.data() + y.size()), testing::Each(7));

  using Halves = Kokkos::View<sptc::Half**, Host>;
  const auto on_halves = [](const Stencil& stencil, Precision precision) {
    return refusal([&] {
      StencilOperator(stencil, {Method::automatic, precision})
          .apply(Host(), 1, Halves("x", 2, 2), 0, Halves("y", 2, 2));
    });
  };
  EXPECT_THAT(on_halves(laplacian, Precision::fp32), HasSubstr("tf32, f16 and bf16"));
  EXPECT_THAT(on_halves(Stencil::star(2, {1e40}), Precision::f16), HasSubstr("range of float"));
}

TEST(StencilOperator, TakesAWholeStep) {
  const auto line = [](std::vector<double> values) {
    Kokkos::View<double*, Host> view("line", values.size());
    std::copy(values.begin(), values.end(), view.data());
    return view;
  };
  const auto x = line({1, 2, 4});
  const auto y = line({8, 8, 8});
  const Plane series("series", 2, 1);
  const Plane traces("traces", 2, 2);
  series(1, 0) = 100;
  StencilOperator op(Stencil::star(1, {1, -2, 1}));
  op.apply(Host(), x, y, sptc::Gain(line({1, 2, 3})), sptc::Diagonal(2), sptc::Previous(-1),
           sptc::Source(0.5), sptc::Sponge(line({1, 1, 0.5})), sptc::PointSources({{{1}}}, series),
           sptc::Receivers({{{2}}, {{1}}}, traces), sptc::TimeStep{1});
  EXPECT_THAT(to_vector(y), testing::ElementsAre(-5.5, 98.5, -6.75));
  EXPECT_EQ(traces(0, 0), 0);
  EXPECT_EQ(traces(1, 0), -6.75);
  EXPECT_EQ(traces(1, 1), 98.5);
}

TEST(StencilOperator, FollowsPointsThatMove) {
  const Plane x("x", 3, 3);
  const Plane y("y", 3, 3);
  const Plane series("series", 1, 1);
  series(0, 0) = 1;
  StencilOperator op(laplacian);
  for (const int i : {0, 0, 2}) {
    op.apply(Host(), x, y, sptc::PointSources({{{i, 1}}}, series));
    EXPECT_EQ(y(i, 1), 1);
    EXPECT_EQ(y(2 - i, 1), 0);
  }
  EXPECT_EQ(op.report().analyses, 2);
}

TEST(StencilOperator, NamesThePartOfAStepThatItRefuses) {
  const Plane x("x", 4, 5);
  const Plane y("y", 4, 5);
  const Plane narrow("narrow", 4, 4);
  const Plane series("series", 3, 2);
  Kokkos::deep_copy(y, 7);
  Stencil stencil = laplacian;
  sptc::Polynomial polynomial;
  const auto with = [&](const auto&... extras) {
    return refusal(
        [&] { StencilOperator(stencil, {}, polynomial).apply(Host(), x, y, extras...); });
  };
  EXPECT_THAT(with(sptc::Gain(narrow)), HasSubstr("the gain has extent 4 on index 1, but x has 5"));
  EXPECT_THAT(with(sptc::Diagonal(narrow)), HasSubstr("the diagonal has extent 4"));
  EXPECT_THAT(with(sptc::Previous(narrow)), HasSubstr("the previous y has extent 4"));
  EXPECT_THAT(with(sptc::Source(narrow)), HasSubstr("the source has extent 4"));
  EXPECT_THAT(with(sptc::Sponge(Kokkos::View<double*, Host>("g", 4))),
              HasSubstr("the sponge has rank 1 but needs rank 2"));
  EXPECT_THAT(with(sptc::Gain(y)), HasSubstr("the gain and y overlap"));

  const auto sources = [&](sptc::GridPoint second) {
    return sptc::PointSources({{{1, 1}}, second}, series);
  };
  EXPECT_THAT(with(sources({{2, 5}})),
              HasSubstr("point source 1 is outside the grid: it is at 5 on index 1, which runs "
                        "from 0 to 4"));
  EXPECT_THAT(with(sptc::Receivers({{{-1, 0}}, {}}, series)), HasSubstr("receiver 0 is outside"));
  EXPECT_THAT(with(sources({{0, 0, 1}})), HasSubstr("the stencil has 2 dimensions"));
  EXPECT_THAT(with(sources({{}, 1})), HasSubstr("point source 1 is in field 1"));
  EXPECT_THAT(with(sources({}), sptc::TimeStep{3}), HasSubstr("series has 3 time steps"));
  EXPECT_THAT(with(sources({}), sptc::TimeStep{-1}), HasSubstr("from step -1"));
  EXPECT_THAT(with(sptc::PointSources({{{1, 1}}}, series)), HasSubstr("but there are 1 points"));
  EXPECT_THAT(with(sources({}), sptc::Receivers({{}, {}}, series)),
              HasSubstr("traces and the point sources' series overlap"));
  stencil = Stencil::star(2, {1, -2, 1}, {Boundary::filled});
  EXPECT_THAT(with(sources({{0, 2}})), HasSubstr("index 0, which runs from 1 to 2"));

  stencil = laplacian;
  polynomial = sptc::Polynomial::steps(4);
  EXPECT_THAT(with(sources({})), HasSubstr("the call takes 4 from step 0"));
  EXPECT_THAT(with(sptc::Previous(-1)), HasSubstr("needs a single step"));
  polynomial = {{1, 1}};
  EXPECT_THAT(with(sources({})), HasSubstr("need Polynomial::steps"));
  EXPECT_THAT(std::vector<double>(y.data(), y.data() + y.size()), testing::Each(7));
}

TEST(StencilOperator, CountsBeyondTwoToThe31OnTheCallersStreamOfAGpu) {
  SPTC_SKIP_IF_ABSENT(Place::gpu);
#ifdef KOKKOS_ENABLE_CUDA
  using Grid = Kokkos::View<Kokkos::Experimental::half_t**, Kokkos::LayoutRight, Kokkos::Cuda>;
  constexpr int side = 46400;
  const Kokkos::Cuda exec = Kokkos::Experimental::partition_space(Kokkos::Cuda(), 1)[0];
  const Grid x("x", side, side);
  const Grid y("y", side, side);
  const auto last_row = [](const Grid& grid) {
    return Kokkos::subview(grid, side - 1, Kokkos::ALL);
  };
  Kokkos::deep_copy(last_row(x), Grid::value_type(1));
  for (const Method method : {Method::swapped, Method::direct}) {
    const double alpha = method == Method::direct ? 1 : 2;
    StencilOperator op(Stencil::box(2, std::vector<double>(9, 1)), {method},
                       sptc::Polynomial::steps(2));
    op.apply(exec, alpha, x, 0, y);
    const auto row = Kokkos::create_mirror_view(last_row(y));
    Kokkos::deep_copy(exec, row, last_row(y));
    exec.fence();
    EXPECT_EQ(static_cast<float>(row(side / 2)), alpha * 18);
    EXPECT_EQ(static_cast<float>(row(side - 1)), alpha * 10);
  }
#endif
}

}  // namespace
}  // namespace test
