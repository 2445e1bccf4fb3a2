// The kernels for a matrix on a grid, on the host and in the emulator, and its shared factors.
#include <gmock/gmock.h>

#include <cfloat>
#include <cmath>
#include <cstring>
#include <numeric>

#include <sptc/stencil/matrix/choice.hpp>
#include <sptc/stencil/matrix/factors.hpp>
#include <sptc/stencil/matrix/listed_product.hpp>
#include <sptc/stencil/matrix/product.hpp>

namespace sptc::detail::stencil {
namespace {

using Values = std::vector<double>;
using Rule = std::function<double(const Point& p, const Coupling& coupling)>;

double noise(const Point& p, int seed = 0) {
  return std::sin(1.0 + seed + p[0] + 17 * p[1] + 301 * p[2]);
}

bool is_diagonal(const Coupling& c) { return c == Coupling{{}, c.to, c.to}; }

double weight_of(const Coupling& c) { return noise(c.offset, 3 * c.to + c.from) / 7; }

double in_a_medium(const Point& p, const Coupling& c) { return weight_of(c) * (2 + noise(p)) / 3; }

Layout layout_of(const Point& points, int fields, std::array<bool, 3> periodic = {}) {
  Layout layout{points[2] > 1 ? 3 : points[1] > 1 ? 2 : 1, fields, {}};
  for (int a = 0; a < 3; ++a) layout.partition.starts[a] = {0, points[a]};
  layout.partition.periodic = periodic;
  return layout;
}

/// A star of radius 2. What leads off the grid is NaN.
Entries star_of(const Layout& layout, const Rule& rule) {
  Entries entries;
  for (int i = 0; i < layout.dimensions * 5 * layout.fields * layout.fields; ++i) {
    Coupling c{{}, i % layout.fields, i / layout.fields % layout.fields};
    const int arm = i / layout.fields / layout.fields;
    c.offset[arm / 5] = arm % 5 - 2;
    const grid::Cuboid coupled = layout.coupled(c.offset);
    entries.emplace(c, Piecewise::sampled(Blocks::of_single_points(layout.owned()), [&](Point p) {
                      return coupled.contains(p) ? rule(p, c) : NAN;
                    }));
  }
  settle(layout, entries);
  return entries;
}

Executor plain_executor(bool emulates) {
  Executor executor;
  executor.emulates = emulates;
  executor.allocate = [](std::size_t bytes, const void* initial) {
    std::shared_ptr<void> memory(std::malloc(bytes), std::free);
    if (initial != nullptr) std::memcpy(memory.get(), initial, bytes);
    return memory;
  };
  executor.for_each = [](std::int64_t count, const auto& body) {
    while (count-- > 0) body(count);
  };
  return executor;
}

/// y = 3 A x - y
void multiply_plainly(const Layout& layout, const Entries& entries, const Values& x, Values& y) {
  const grid::Cuboid box = layout.owned();
  for (double& value : y) value = -value;
  for (const auto& entry : entries) {
    const Coupling& c = entry.first;
    for_points(layout.coupled(c.offset), [&](const Point& p) {
      Point q = grid::shifted(p, c.offset);
      for (int a = 0; a < 3; ++a) q[a] = (q[a] + box.end[a]) % box.end[a];
      y[box.index(p) * layout.fields + c.to] +=
          3 * entry.second(p) * x[box.index(q) * layout.fields + c.from];
    });
  }
}

void expect_right_products(const Layout& layout, const Rule& rule) {
  const Entries exact = star_of(layout, rule);
  Entries entries = exact;
  share_factors(layout, entries, DBL_EPSILON);
  Values x(layout.owned().count() * layout.fields);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = std::cos(0.7 * i);
  const Values before(x.rbegin(), x.rend());
  Values expected = before;
  multiply_plainly(layout, exact, x, expected);
  Values listed = before;
  ListedProduct<double>(layout, entries, {}, false)
      .own()
      .multiply(3, x.data(), -1, listed.data(), listed.data());
  EXPECT_THAT(listed, testing::Pointwise(testing::DoubleNear(1e-13), expected));
  for (const bool emulates : {false, true}) {
    const Executor executor = plain_executor(emulates);
    MatrixProduct product(executor, layout, entries, {}, {}, sizeof(double));
    Values y = before;
    Values parts(x.size() / 64 + 64, NAN);
    ASSERT_FALSE(product.has_frame());
    parts.resize(product.interior(executor, {3, x.data(), -1, y.data(), y.data(), parts.data()}));
    EXPECT_THAT(y, testing::Pointwise(testing::DoubleNear(1e-13), expected)) << emulates;
    if (!emulates) continue;
    EXPECT_NEAR(std::accumulate(parts.begin(), parts.end(), 0.0),
                std::inner_product(x.begin(), x.end(), expected.begin(), 0.0), 1e-9);
  }
}

// In the emulator, the larger grids have tiles or tall columns.
TEST(GridMatrix, EveryKindOfTermGivesThePlainProduct) {
  const std::vector<Rule> rules{
      [](const Point&, const Coupling& c) { return weight_of(c); },
      [](const Point& p, const Coupling& c) {
        return in_a_medium(p, c) + (is_diagonal(c) ? noise(p, 1) : 0);
      },
      [](const Point& p, const Coupling& c) {
        const int layer = std::min({p[0], p[1] + p[2], 11});
        return in_a_medium(p, c) + (is_diagonal(c) ? layer : 0);
      },
      [](const Point& p, const Coupling& c) {
        return in_a_medium(p, c) * (p[0] == 0 && c.offset[0] > 0 ? 2 : 1);
      },
      [](const Point& p, const Coupling& c) {
        return noise({p[0] / 13, p[1] / 19, p[2] / 12}, c.offset[0]) / 9;
      },
      [](const Point& p, const Coupling& c) { return weight_of(c) * noise(p, c.offset[0]); }};
  for (const Layout& layout :
       {layout_of({301, 1, 1}, 1, {true}), layout_of({5, 6, 1}, 2), layout_of({19, 7, 1}, 3),
        layout_of({131, 70, 1}, 1), layout_of({75, 61, 1}, 2, {true, true}),
        layout_of({17, 15, 29}, 1, {false, true, true})}) {
    for (std::size_t r = 0; r < rules.size(); ++r) {
      SCOPED_TRACE(testing::Message() << layout.owned().end[0] << " points, rule " << r);
      expect_right_products(layout, rules[r]);
    }
  }
}

// Each kind of slice has rows of odd and of even length. Small whole numbers make the sums exact.
TEST(GridMatrix, ListedRowsReadOnlyTheirOwnColumns) {
  const std::vector<std::vector<int>> rows{{0, 4},      {1, 5},    {2, 6},
                                           {3, 7},      {1},       {2},
                                           {3},         {4},  // adjacent columns
                                           {0, 8, 3},   {3, 0, 8}, {5, 7},
                                           {5, 7},      {5, 7},    {2},
                                           {2},         {2},       {2},
                                           {2},  // the same
                                           {0, 1, 6},   {0, 1, 6}, {2, 3, 8},
                                           {2, 3, 8},   {4, 5},    {4, 5},
                                           {6, 7},      {6, 7},  // pairs
                                           {8, 0},      {},        {3, 4},
                                           {1, 2, 7},   {6, 1},    {7, 8},
                                           {0, 5, 6, 8}};
  const auto count = static_cast<int>(rows.size());
  std::vector<ListedEntry> entries;
  for (int i = count - 1; i >= 0; --i) {
    for (const int column : rows[i]) entries.push_back({i, column, 1.0 + i + 2 * column});
  }
  for (int infinite = 0; infinite <= 9; ++infinite) {
    std::vector<float> x{3, -1, 4, 1, -5, 9, 2, -6, 5, 0};
    x[infinite] = HUGE_VALF;
    std::vector<float> expected(count);
    for (const auto& [row, column, value] : entries)
      expected[row] += 2 * static_cast<float>(value) * x[column];
    std::vector<float> y(count, NAN);
    RowList<float>(count, entries, true).multiply(2, x.data(), 0, y.data(), y.data());
    EXPECT_EQ(y, expected);

    std::vector<float> addend(count);
    std::iota(addend.begin(), addend.end(), 1.0F);
    for (int i = 0; i < count; ++i) expected[i] = rows[i].empty() ? 0 : expected[i] - addend[i];
    RowList<float>(count, entries, false).multiply(2, x.data(), -1, addend.data(), y.data());
    EXPECT_EQ(y, expected);
  }
}

TEST(GridMatrix, ListingPaysOnSmallGridsAndThinOnes) {
  const auto pays = [](const Point& points, const std::vector<int>& parts_of_x = {}) {
    Layout layout = layout_of(points, 1);
    if (!parts_of_x.empty()) layout.partition.starts[0] = parts_of_x;
    Entries entries;
    for (int i = -2; i <= 2; ++i) entries.try_emplace({{i, 0, 0}, 0, 0}, layout.owned(), 1.0);
    return listing_pays(layout, entries, false);
  };
  EXPECT_TRUE(pays({200, 200, 1}));
  EXPECT_FALSE(pays({300, 300, 1}));
  EXPECT_TRUE(pays({10, 300, 300}));
  EXPECT_FALSE(pays({40, 300, 300}));
  EXPECT_TRUE(pays({80, 300, 300}, {0, 40, 80}));
  EXPECT_FALSE(pays({80, 300, 300}, {0, 10, 80}));
  EXPECT_FALSE(pays({10, 20000, 20000}));
}

/// The values that are stored for each point. No entry may have changed by more than round-off.
double stored_after_sharing(const Rule& rule) {
  const Layout layout = layout_of({90, 70, 1}, 1);
  const Entries exact = star_of(layout, rule);
  Entries entries = exact;
  share_factors(layout, entries, DBL_EPSILON);
  for (const auto& entry : exact) {
    for_points(layout.coupled(entry.first.offset), [&](const Point& p) {
      const double value = entry.second(p);
      const double kept = entries.at(entry.first)(p);
      if (kept == value) return;
      EXPECT_NEAR(kept, value, 8 * DBL_EPSILON * std::fabs(value));
    });
  }
  return static_cast<double>(stored_values(entries)) / (90 * 70);
}

TEST(GridMatrix, AFactorIsSharedWhateverTheSidesDo) {
  const auto is_on_a_side = [](const Point& p) { return p[0] % 89 == 0 || p[1] % 69 == 0; };
  EXPECT_NEAR(stored_after_sharing(in_a_medium), 1, 0.02);
  // Mirrored rows, eliminated columns, rows of the identity, and land in a sea.
  EXPECT_NEAR(stored_after_sharing([](const Point& p, const Coupling& c) {
                return in_a_medium(p, c) * (p[0] == 0 && c.offset[0] > 0 ? 2 : 1);
              }),
              1, 0.02);
  EXPECT_NEAR(stored_after_sharing([&](const Point& p, const Coupling& c) {
                return is_on_a_side(grid::shifted(p, c.offset)) ? 0 : in_a_medium(p, c);
              }),
              1, 0.02);
  EXPECT_NEAR(stored_after_sharing([&](const Point& p, const Coupling& c) {
                return !is_on_a_side(p) ? in_a_medium(p, c) : is_diagonal(c) ? 1 : 0;
              }),
              2, 0.02);
  EXPECT_NEAR(stored_after_sharing([](const Point& p, const Coupling& c) {
                return noise(p, 5) > 0 ? 0 : in_a_medium(p, c);
              }),
              1, 0.02);
}

TEST(GridMatrix, ATermThatDiffersAnywhereKeepsItsValues) {
  for (const double change : {1 + 1e-14, 0.0, HUGE_VAL}) {
    EXPECT_NEAR(stored_after_sharing([&](const Point& p, const Coupling& c) {
                  const bool is_odd = p[0] == 41 && p[1] == 30 && c.offset[0] == 1;
                  return in_a_medium(p, c) * (is_odd ? change : 1);
                }),
                2, 0.02);
  }
}

TEST(GridMatrix, AFormatPaysOnSmallGridsAndForAnInnerProduct) {
  const auto choice = [](const Point& points, int radius) {
    const Layout layout = layout_of(points, 1);
    Entries entries;
    for (int i = -radius; i <= radius; ++i) {
      for (const Point& offset : {Point{i, 0, 0}, Point{0, i, 0}})
        entries.try_emplace({offset, 0, 0}, layout.owned(), 1.0);
    }
    return when_a_format_pays(layout, entries, {layout, entries, layout.owned()});
  };
  EXPECT_EQ(choice({200, 200, 1}, 4), FormatPays::always);
  EXPECT_EQ(choice({4000, 4000, 1}, 1), FormatPays::with_dot);
  EXPECT_EQ(choice({4000, 4000, 1}, 4), FormatPays::never);
}

}  // namespace
}  // namespace sptc::detail::stencil
