// Substitution, SOR and incomplete factors, against sequential ones.
#include <sptc/sweeps/factors.hpp>
#include <sptc/sweeps/grid.hpp>
#include <sptc/sweeps/relaxation.hpp>

#include "support/places.hpp"
#include "sweeps/plain.hpp"

namespace test::sweeps {
namespace {

namespace core = sptc::detail::sweeps;
using core::Order;
using sptc::detail::Csr;
using sptc::detail::IndexArray;
using sptc::detail::Pooled;

constexpr std::array<Order, 2> both_orders{Order::by_levels, Order::by_tiles};

/// The first is the one that marks a result as missing.
Vector unusual_numbers() { return {core::awaited_value(), std::nan(""), HUGE_VAL}; }

class Sweeps : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    SPTC_SKIP_IF_ABSENT(GetParam() == "gpu" ? Place::gpu : Place::emulator);
    if (GetParam() == "gpu") space = Kokkos::DefaultExecutionSpace();
    place = {space, GetParam() == "emulator"};
    scope_.emplace(space);
  }

  static int sized(int small, int on_gpu) { return GetParam() == "gpu" ? on_gpu : small; }

  /// The copy lasts as long as the test.
  template <class T>
  T* keep(const std::vector<T>& items) {
    const auto array = std::make_shared<Pooled<T>>(space, items);
    kept_.push_back(array);
    return array->data();
  }

  Csr placed(const Matrix& a) {
    return {{a.rows, a.columns, a.entries(),
             is_wide ? IndexArray(keep(a.offsets))
                     : IndexArray(keep(Numbers(a.offsets.begin(), a.offsets.end()))),
             is_wide ? IndexArray(keep(decltype(a.offsets)(a.indices.begin(), a.indices.end())))
                     : IndexArray(keep(a.indices))},
            sptc::detail::ValueArray(keep(a.values))};
  }

  core::Nodes nodes_of(const System& s) const {
    return s.starts.empty() ? core::Nodes() : core::Nodes(space, s.starts);
  }

  /// What `work(b, x)` leaves in x.
  template <class Work>
  Vector result_of(const Vector& b, const Vector& x, const Work& work) const {
    const Pooled<double> in(space, b);
    const Pooled<double> out(space, x);
    work(in.data(), out.data());
    return out.on_host(space);
  }

  /// Of the lower triangle in the order by tiles.
  struct Shape {
    std::int64_t levels = 0;
    std::int64_t tiles = 0;
    std::int64_t widest_group = 0;
    std::int64_t near_steps = 0;
    std::int64_t far_steps = 0;
    int lane_bits = 0;
  };

  Shape shape_of(const Matrix& matrix) {
    const Csr a = placed(matrix);
    const core::Levels levels(place, a.pattern, false, {}, {Order::by_tiles});
    const core::Schedule schedule(space, a.pattern, levels, Order::by_tiles);
    const core::Layout layout(space, levels.triangle(a.pattern), schedule);
    Shape shape{levels.count, layout.first_slices.size() - 1};
    const Numbers starts = schedule.group_starts.on_host(space);
    for (std::size_t i = 1; i < starts.size(); ++i)
      shape.widest_group = std::max<std::int64_t>(shape.widest_group, starts[i] - starts[i - 1]);
    for (const core::Slice& slice : layout.slices.on_host(space)) {
      shape.near_steps += slice.near_steps;
      shape.far_steps += slice.far_steps;
      shape.lane_bits = std::max(shape.lane_bits, slice.lane_bits);
    }
    return shape;
  }

  void check_substitution(const System& s, bool is_grid = false) {
    check_substitution(s, random_vector(s.a.rows), is_grid);
  }

  /// Both triangles, in all orders, and twice.
  void check_substitution(const System& s, const Vector& b, bool is_grid) {
    const Csr a = placed(s.a);
    ASSERT_TRUE(core::can_be_swept(space, a.pattern));
    const core::Nodes nodes = nodes_of(s);
    for (const bool upper : {false, true}) {
      const Vector expected = substituted(s.a, upper, b);
      for (const Order order : {Order::by_levels, Order::by_tiles, Order::by_pencils}) {
        SCOPED_TRACE(std::string(upper ? "upper, " : "lower, ") + name(order));
        const core::Levels levels(place, a.pattern, upper, nodes.ranges(), {order});
        ASSERT_EQ(levels.pencils.has_value(), is_grid && order == Order::by_pencils);
        if (order == Order::by_pencils && !is_grid) continue;
        core::Sweep sweep(place, a.pattern, levels, order);
        EXPECT_EQ(sweep.order(), b.empty() ? Order::by_levels : order);
        sweep.take_values(space, a, {space, a, nodes.ranges(), {!upper, upper}});
        const auto solve = [&](const double* in, double* out) { sweep.solve(place, {in}, out); };
        const Vector x = result_of(b, b, solve);
        EXPECT_TRUE(agrees(x, expected));
        EXPECT_TRUE(agrees(result_of(b, b, solve), x, 0));
      }
    }
  }

  struct Weights {
    double omega;
    double shift;
  };

  void check_relaxation(const System& s, const std::vector<Weights>& weights, Order order) {
    const Csr a = placed(s.a);
    const Vector b = random_vector(s.a.rows);
    const Vector guess = random_vector(s.a.rows, 5);
    for (const core::Directions way : {core::Directions{true, false}, {false, true}, {}}) {
      core::Relaxation relaxation(place, a.pattern, nodes_of(s), way, {order});
      for (const Weights w : weights) {
        EXPECT_GT(relaxation.take_values(space, a, w.omega, w.shift), 0.5);
        for (const bool from_zero : {true, false}) {
          Vector expected = from_zero ? Vector(b.size()) : guess;
          for (int iterations = 1; iterations <= 3; ++iterations) {
            if (way.forward) relax_plainly(s, false, w.omega, w.shift, b, expected);
            if (way.backward) relax_plainly(s, true, w.omega, w.shift, b, expected);
            const auto relax = [&](const double* in, double* x) {
              relaxation.relax(place, a, in, x, from_zero, iterations);
            };
            EXPECT_TRUE(agrees(result_of(b, guess, relax), expected))
                << "forward " << way.forward << ", backward " << way.backward << ", omega "
                << w.omega << ", from zero " << from_zero << ", iterations " << iterations;
          }
        }
      }
    }
  }

  /// Eliminates, and compares the plain and the transposed solve.
  void check_values(core::IncompleteFactors& factors, Matrix matrix, bool is_cholesky,
                    const core::Shifts& shifts = {}) {
    const Csr a = placed(matrix);
    EXPECT_TRUE(factors.eliminate(place, a, shifts, {-1}));
    factors.accept(place, a.pattern);
    EXPECT_EQ(factors.has_transposed(), is_cholesky);
    if (!is_cholesky) factors.prepare_transposed(place, a.pattern);

    for (std::int64_t row = 0; row < matrix.rows; ++row)
      matrix.values[place_of(matrix, row, row)] += shifts.of_all;
    const auto mend = [&](double& pivot) {
      if (std::abs(pivot) <= shifts.least) pivot += shifts.of_small;
    };
    const Matrix lu = is_cholesky ? plain_cholesky(matrix, mend) : plain_lu(matrix, mend);
    const Matrix t = transpose(lu);
    const Vector b = random_vector(matrix.rows);
    const auto solve = [&](const double* in, double* x) { factors.solve(place, in, x); };
    const Vector x = result_of(b, b, solve);
    EXPECT_TRUE(agrees(x, substituted(lu, true, substituted(lu, false, b, true))));
    const auto back = [&](const double* in, double* y) { factors.solve_transposed(place, in, y); };
    EXPECT_TRUE(agrees(result_of(b, b, back), substituted(t, true, substituted(t, false, b), true)))
        << "transposed";

    factors.eliminate(place, a, shifts, {});
    factors.accept(place, a.pattern);
    EXPECT_TRUE(agrees(result_of(b, b, solve), x, 0)) << "again";
  }

  core::IncompleteFactors check_factors(const System& s, bool is_cholesky,
                                        Order order = Order::automatic) {
    SCOPED_TRACE(is_cholesky ? "ICC" : "ILU");
    core::IncompleteFactors factors(place, placed(s.a).pattern, nodes_of(s), is_cholesky, {order});
    check_values(factors, s.a, is_cholesky);
    return factors;
  }

  sptc::detail::Space space = sptc::detail::HostExec();
  sptc::detail::Place place{space};
  bool is_wide = false;

 private:
  std::optional<sptc::detail::PoolScope> scope_;
  std::vector<std::shared_ptr<void>> kept_;
};

INSTANTIATE_TEST_SUITE_P(In, Sweeps, testing::Values("host", "emulator", "gpu"),
                         [](const auto& where) { return where.param; });

TEST_P(Sweeps, SubstituteInDiagonalAndEmptyMatrices) {
  for (const int order : {0, 1, 33, sized(1500, 300'000)}) check_substitution({bands(order, {})});
  EXPECT_EQ(shape_of(bands(100, {})).levels, 1);
}

TEST_P(Sweeps, SubstituteOnASquare) {
  const int side = sized(170, 1000);
  const System s{grid(side, side + 3, 1)};
  const Shape shape = shape_of(s.a);
  EXPECT_EQ(shape.levels, 2 * side + 2);
  EXPECT_GE(shape.tiles, sized(2, 15));
  EXPECT_GT(shape.near_steps, shape.far_steps);
  EXPECT_GT(shape.far_steps, 0);
  check_substitution(s, true);
}

TEST_P(Sweeps, SubstituteOnCubes) {
  const int side = sized(24, 100);
  const System s{grid(side, side - 1, side + 1)};
  const Shape shape = shape_of(s.a);
  EXPECT_EQ(shape.levels, 3 * side - 2);
  EXPECT_GE(shape.tiles, sized(5, 64));
  EXPECT_GT(shape.near_steps, 0);
  check_substitution(s, true);
  check_substitution({grid(side / 2, side / 2 + 1, side / 2 - 1, Points::box)}, true);
}

TEST_P(Sweeps, SubstituteInPencilsOfEveryShape) {
  check_substitution({grid(9, sized(70, 700), 1, Points::box)}, true);
  check_substitution({grid(8, 5, 3, Points::box)}, true);
  check_substitution({grid(sized(21, 90), 19, 18, Points::wide_star)}, true);
  check_substitution({grid(40, 75, 1, Points::wide_star)}, true);
  const System thick{grid(sized(8, 70), 97, 83)};
  const Csr a = placed(thick.a);
  EXPECT_EQ(core::Levels(place, a.pattern, true, {}, {Order::by_pencils}).pencils.value().threads(),
            core::threads_of_thick_pencil);
  check_substitution(thick, true);
}

TEST(Pencils, AreTakenOnlyWhereLevelsAreWide) {
  const auto star = [](int side, int planes) {
    core::Pencils box{side, side, planes};
    box.count = planes > 1 ? 3 : 2;
    box.lag_in_width = box.lag_in_height = 1;
    box.width = planes > 1 ? 16 : 64;
    box.height = planes > 1 ? 16 : 1;
    return box;
  };
  EXPECT_TRUE(core::pencils_beat_tiles(star(200, 200), 132));
  EXPECT_FALSE(core::pencils_beat_tiles(star(3000, 1), 132));
}

TEST_P(Sweeps, TakeNoPencilsWhereOneEntryStrays) {
  const Matrix full = grid(12, 11, 10);
  // The end of one line is the neighbour of the next one's start.
  constexpr int start = 12 * 30;
  check_substitution({dominant(12 * 11 * 10, [&](int row, Numbers& columns) {
    columns.insert(columns.end(), full.indices.data() + full.offsets[row],
                   full.indices.data() + full.offsets[row + 1]);
    if (row == start || row == start - 1) columns.push_back(2 * start - 1 - row);
  })});
}

TEST_P(Sweeps, StoreFewNumbersAsCodesAndOthersAsFloatsIfAllowed) {
  for (const Points points : {Points::star, Points::periodic_star}) {
    Matrix matrix = grid(sized(13, 60), 12, 11, points);
    const Vector b = random_vector(matrix.rows);
    const Csr first = placed(matrix);
    core::Sweep sweep(place, first.pattern, {place, first.pattern, false, {}, {}}, {});
    const auto check = [&](bool allows_floats, int bytes, double tolerance) {
      const Csr a = placed(matrix);
      sweep.take_values(space, a, {space, a, {}, {}});
      sweep.allow_floats(space, allows_floats);
      EXPECT_EQ(sweep.value_bytes(), bytes);
      const auto solve = [&](const double* in, double* x) { sweep.solve(place, {in}, x); };
      EXPECT_TRUE(agrees(result_of(b, b, solve), substituted(matrix, false, b), tolerance));
    };
    check(true, 4, 1e-6);
    check(false, 8, 1e-12);
    matrix.values[place_of(matrix, 1, 0)] = 1e-60;
    check(true, 8, 1e-12);
    for (double& value : matrix.values) value = value > 1 ? 6.1 : value > 0 ? 0.3 : -0.7;
    check(true, 1, 1e-12);
  }
}

TEST_P(Sweeps, SubstituteOnPeriodicGrids) {
  check_substitution({grid(sized(70, 400), sized(50, 300), 1, Points::periodic_star)});
  check_substitution({grid(sized(15, 60), sized(16, 50), sized(17, 40), Points::periodic_star)});
}

TEST_P(Sweeps, SubstituteInIrregularRows) {
  const int order = sized(3000, 100'000);
  check_substitution({irregular(order, 12, order / 2)});
  check_substitution({irregular(order / 3, 90, order / 10)});
}

TEST_P(Sweeps, SubstituteInVeryLongRows) {
  const System s{irregular(sized(6000, 100'000), 4, 5000, 997)};
  EXPECT_EQ(shape_of(s.a).lane_bits, 5);
  check_substitution(s);
}

TEST_P(Sweeps, SubstituteInGroupsWiderThanTheRing) {
  // A chain, which keeps the tiles few, and around it rows that wait only for the far side.
  constexpr int wide = core::ring_size + 900;
  constexpr int chain = 600;
  const System s{dominant(4 * wide + chain, [](int row, Numbers& columns) {
    const bool is_in_chain = row >= 2 * wide && row < 2 * wide + chain;
    const int step = is_in_chain ? 1 : wide;
    columns.insert(columns.end(), {row - step, row + step});
    if (is_in_chain) columns.insert(columns.end(), {row - 777, row + 777});
  })};
  EXPECT_GT(shape_of(s.a).widest_group, core::ring_size);
  check_substitution(s);
}

TEST_P(Sweeps, SubstituteFromFartherBackThanTheRing) {
  constexpr int ring = core::ring_size;
  const System s{bands(sized(3 * ring, 25 * ring), {20, ring - 20, ring, ring + 20})};
  const Shape shape = shape_of(s.a);
  EXPECT_EQ(shape.tiles, 1);
  EXPECT_GT(shape.near_steps, 0);
  EXPECT_GT(shape.far_steps, 0);
  check_substitution(s);
}

TEST_P(Sweeps, SubstituteAlongOneChain) {
  const int order = sized(1500, 20'000);
  const System s{bands(order, {1})};
  EXPECT_EQ(shape_of(s.a).levels, order);
  check_substitution(s);
}

TEST_P(Sweeps, RefuseTooManyLevels) {
  const int order = sized(3000, 1'000'000);
  const Csr a = placed(bands(order, {1}));
  EXPECT_THROW(core::Relaxation(place, a.pattern, {}, {false, true}, {Order::automatic, 700}),
               core::TooManyLevels);
  EXPECT_THROW(core::IncompleteFactors(place, a.pattern, {}, false, {Order::automatic, 700}),
               core::TooManyLevels);
  const Csr b = placed(bands(701, {1}));
  EXPECT_THROW(core::Levels(place, b.pattern, false, {}, {{}, 700}), core::TooManyLevels);
  EXPECT_EQ(core::Levels(place, b.pattern, false, {}, {{}, 702}).count, 701);
}

TEST_P(Sweeps, SubstituteWithNodes) {
  const int side = sized(8, 30);
  check_substitution(with_nodes(grid(side, side, side), 1, 5));
  check_substitution(with_nodes(irregular(sized(500, 10'000), 20, 400), 3, 3));
}

TEST_P(Sweeps, FindNodes) {
  const System s = with_nodes(grid(9, 8, 1), 1, 5);
  EXPECT_EQ(core::find_node_starts(space, placed(s.a).pattern, 0.8), s.starts);
  EXPECT_EQ(core::find_node_starts(space, placed(with_nodes(bands(2, {}), 6, 6).a).pattern, 0.8),
            Numbers({0, 5, 6, 11, 12}));
  EXPECT_TRUE(core::find_node_starts(space, placed(s.a).pattern, 0.1).empty());
}

TEST_P(Sweeps, TakeWideIndices) {
  is_wide = true;
  const System s = with_nodes(grid(40, 30, 1), 1, 2);
  check_substitution(s);
  check_relaxation(s, {{1, 0}}, Order::automatic);
  check_factors(s, false);
  check_factors(s, true);
}

TEST_P(Sweeps, TellWhatCannotBeSwept) {
  Matrix unsorted = from_rows({{1, 2}, {3, 4}});
  std::swap(unsorted.indices[0], unsorted.indices[1]);
  for (const Matrix& a : {unsorted, from_rows({{1, 2}, {3, 0}}), from_rows({{1, 2, 3}, {4, 5, 6}})})
    EXPECT_FALSE(core::can_be_swept(space, placed(a).pattern));
  EXPECT_THROW(core::Nodes(space, {0, 2, 8}), std::invalid_argument);
}

TEST_P(Sweeps, Relax) {
  check_relaxation({grid(sized(14, 50), sized(13, 50), sized(12, 40))}, {{1, 0}, {1.4, 0.3}},
                   Order::by_tiles);
  check_relaxation({grid(sized(10, 50), 9, sized(9, 40))}, {{1.4, 0.3}}, Order::by_pencils);
  check_relaxation({irregular(sized(700, 30'000), 15, 600)}, {{0.7, 0}}, Order::by_levels);
}

TEST_P(Sweeps, RelaxByBlocks) {
  const int side = sized(7, 20);
  check_relaxation(with_nodes(grid(side, side, side), 1, 5), {{1, 0}, {1.2, 0.5}}, Order::by_tiles);
}

TEST_P(Sweeps, RelaxationExchangesRowsAndReportsItsLeastPivot) {
  Matrix matrix = from_rows({{1, 2}, {4, 1}});
  matrix.values[0] = matrix.values[3] = 0;
  const Csr a = placed(matrix);
  core::Relaxation blocks(place, a.pattern, {space, {0, 2}}, {}, {});
  EXPECT_EQ(blocks.take_values(space, a, 1, 0), 2);
  const auto relax = [&](const double* b, double* x) { blocks.relax(place, a, b, x, true, 1); };
  EXPECT_EQ(result_of({6, 8}, {0, 0}, relax), Vector({2, 3}));
  EXPECT_EQ(blocks.take_values(space, placed(from_rows({{1, 2}, {2, 4}})), 1, 0), 0);

  core::Relaxation points(place, a.pattern, {}, {}, {});
  EXPECT_EQ(points.take_values(space, a, 1, 0), 0);
  EXPECT_EQ(points.take_values(space, a, 1, 0.25), 0.25);
  EXPECT_EQ(points.take_values(space, placed(from_rows({{std::nan(""), 2}, {2, 4}})), 1, 0), 0);
}

TEST_P(Sweeps, FactorGrids) {
  const int side = sized(12, 60);
  const System star{grid(side, side, side)};
  const System box{grid(side / 2, side / 2, side / 2, Points::box)};
  for (const bool is_cholesky : {false, true}) {
    check_factors(star, is_cholesky, Order::by_tiles);
    check_factors(box, is_cholesky, Order::by_levels);
    EXPECT_EQ(check_factors(star, is_cholesky).sweeps()[1]->order(), Order::by_pencils);
    for (const int order : {0, 1, 40}) check_factors({bands(order, {})}, is_cholesky);
  }
}

TEST_P(Sweeps, FactorRowsLongerThanAWarp) {
  const System s{irregular(sized(300, 4000), 100, 150, 101)};
  check_factors(s, false);
  check_factors({symmetrized(irregular(sized(200, 2000), 60, 100, 101))}, true);
  check_factors({irregular(sized(1000, 100'000), 8, 900)}, false);
}

TEST_P(Sweeps, FactorWithNodes) {
  const System s = with_nodes(grid(4, sized(4, 16), sized(5, 16), Points::box), 1, 5);
  for (const bool is_cholesky : {false, true}) {
    for (const Order order : both_orders) check_factors(s, is_cholesky, order);
  }
}

TEST_P(Sweeps, FactorNewValuesWithShifts) {
  for (const bool is_cholesky : {false, true}) {
    System s{grid(30, 20, 1, Points::box)};
    core::IncompleteFactors factors = check_factors(s, is_cholesky);
    for (std::size_t e = 0; e < s.a.values.size(); e += 3) s.a.values[e] *= e % 2 == 0 ? 1.1 : 0.9;
    check_values(factors, s.a, is_cholesky, {0.5});
    s.a.values[0] = 0;
    check_values(factors, s.a, is_cholesky, {0, 2.3, 3});
  }
}

TEST_P(Sweeps, TestPivots) {
  for (const bool is_cholesky : {false, true}) {
    // The pivots are 2 and last - 8.
    const auto passes = [&](double last, const core::PivotTest& test, core::Shifts shifts = {}) {
      const Csr a = placed(from_rows({{2, 4}, {4, last}}));
      return core::IncompleteFactors(place, a.pattern, {}, is_cholesky, {})
          .eliminate(place, a, shifts, test);
    };
    EXPECT_FALSE(passes(8, {}));
    EXPECT_TRUE(passes(8, {}, {1}));
    EXPECT_TRUE(passes(8, {}, {0, 0, 1}));
    EXPECT_TRUE(passes(7, {0.9}));
    EXPECT_FALSE(passes(7, {1}));
    EXPECT_FALSE(passes(7, {0, 0, true}));
    EXPECT_TRUE(passes(20, {0, 0.4}));
    EXPECT_FALSE(passes(20, {0, 0.5}));
    // Only LU has the multiplier 2 in the last row.
    EXPECT_EQ(passes(8.5, {0, 0.4}), is_cholesky);
    EXPECT_TRUE(passes(std::nan(""), {1}));
  }
  EXPECT_EQ(core::lack_of_dominance(space, placed(from_rows({{2, -5}, {1, 4}}))), 3);
}

TEST_P(Sweeps, PassOnNumbersThatAreNotFinite) {
  const int side = sized(12, 40);
  const System clean{grid(side, side, side)};
  const int row = side * side * (side / 2) + side * 5 + 5;
  for (const double unusual : unusual_numbers()) {
    Vector b = random_vector(clean.a.rows);
    b[row] = unusual;
    check_substitution(clean, b, true);
    System s = clean;
    s.a.values[place_of(s.a, row, row - 1)] = s.a.values[place_of(s.a, row, row + 1)] = unusual;
    check_substitution(s, true);
    for (const bool is_cholesky : {false, true}) check_factors(s, is_cholesky);
  }
}

TEST_P(Sweeps, EndWhenEveryNumberIsTheMarkOfAMissingOne) {
  System s = with_nodes(grid(sized(20, 150), sized(20, 150), 1), 1, 2);
  std::fill(s.a.values.begin(), s.a.values.end(), core::awaited_value());
  const Vector b(s.a.rows, core::awaited_value());
  const Csr a = placed(s.a);
  for (const Order order : both_orders) {
    check_factors(s, false, order);
    core::Relaxation relaxation(place, a.pattern, {}, {}, {order});
    relaxation.take_values(space, a, 1, 0);
    const auto relax = [&](const double* in, double* x) {
      relaxation.relax(place, a, in, x, false, 2);
    };
    EXPECT_TRUE(agrees(result_of(b, b, relax), b));
  }
}

}  // namespace
}  // namespace test::sweeps
