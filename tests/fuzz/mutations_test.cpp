// A quick, repeatable part of what tests/fuzz/run.sh does at length.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "fuzz/parsers.hpp"

namespace test {
namespace {

TEST(Parsers, SurviveMutationsOfGoodInput) {
  const std::vector<std::string> words{
      "-1", "0", "99999", "2147483648", "1e400", "nan",      "\n",       "\r",
      " ",  "%", ":",     "-",          ".",     "\x1f\x8b", "\xff\xfe", std::string(1, '\0')};
  int files = 0;
  for (const auto& seed : std::filesystem::directory_iterator(SPTC_FUZZ_SEEDS)) {
    std::ifstream in(seed.path());
    const std::string good(std::istreambuf_iterator<char>(in), {});
    ASSERT_GT(count_parsers_that_accept(good), 0) << seed.path();
    std::mt19937 random(good.size());
    int refused = 0;
    for (int round = 0; round < 500; ++round) {
      std::string bytes = good;
      for (int edit = 0; edit <= round % 3; ++edit) {
        const std::size_t at = random() % (bytes.size() + 1);
        const std::size_t cut = random() % 4;
        bytes.replace(at, cut, words[random() % words.size()]);
      }
      if (count_parsers_that_accept(bytes) == 0) ++refused;
    }
    EXPECT_GT(refused, 0) << seed.path();
    ++files;
  }
  EXPECT_GT(files, 0);
}

}  // namespace
}  // namespace test
