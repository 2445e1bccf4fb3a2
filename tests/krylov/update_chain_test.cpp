#include <gtest/gtest.h>

#include <random>
#include <utility>

#include <sptc/krylov/update_chain.hpp>

namespace sptc::detail::krylov {
namespace {

using Vectors = std::vector<std::vector<double>>;

// Small whole numbers keep every sum exact.
TEST(UpdateChain, RandomSequencesGiveWhatTheyDoOneByOne) {
  constexpr int length = 533;
  std::mt19937 random;
  int passes = 0;
  for (int sequence = 0; sequence < 200; ++sequence) {
    Executor executor;
    executor.emulates = sequence % 4 == 0;
    Vectors found(4, std::vector<double>(length));
    for (std::vector<double>& v : found) {
      for (double& value : v) value = static_cast<int>(random() % 9) - 4;
    }
    Vectors expected = found;
    UpdateChain<double> chain;
    for (int update = 0; update < 8; ++update) {
      std::vector<Term<double>> terms(1 + random() % 3);
      std::vector<double> sums(length);
      for (Term<double>& term : terms) {
        const std::size_t x = random() % 4;
        term = {random() % 2 == 0 ? 1.0 : -2.0, found[x].data()};
        for (int i = 0; i < length; ++i) sums[i] += term.factor * expected[x][i];
      }
      const std::size_t y = random() % 4;
      expected[y] = sums;
      if (chain.append(found[y].data(), terms)) continue;
      std::exchange(chain, {}).run(executor, length);
      ++passes;
      ASSERT_TRUE(chain.append(found[y].data(), terms));
    }
    chain.run(executor, length);
    ASSERT_EQ(found, expected) << "sequence " << sequence;
  }
  EXPECT_LT(passes, 200 * 4);
}

TEST(UpdateChain, ASourceAndTheNextStageAreOnePassWithoutACopy) {
  float slope = 1;
  float stage = 0;
  const float source = 2;
  const float solution = 10;
  UpdateChain<float> chain;
  ASSERT_TRUE(chain.append(&slope, {{1, &slope}, {3, &source}}));
  ASSERT_TRUE(chain.append(&stage, {{1, &solution}}));
  ASSERT_TRUE(chain.append(&stage, {{1, &stage}, {0.5, &slope}}));
  EXPECT_EQ(chain.count, 4);
  chain.run({}, 1);
  EXPECT_EQ(slope, 7);
  EXPECT_EQ(stage, 13.5);
}

}  // namespace
}  // namespace sptc::detail::krylov
