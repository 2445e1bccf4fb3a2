#include <gmock/gmock.h>

#include <sptc/spmv/chooser.hpp>

namespace sptc::detail {
namespace {

using testing::HasSubstr;

constexpr Problem large{1'000'000, 1'000'000, 20'000'000, 8, 4, true, 90};

Survey must_not_survey(Method /*method*/) {
  ADD_FAILURE() << "a survey could not have changed the choice";
  return {};
}

Choice with_bytes_an_entry(std::int64_t bytes) {
  return choose(Method::automatic, large,
                [bytes](Method) { return Survey{bytes * large.entries}; });
}

TEST(Chooser, TakesStripsOnlyWhereItMovesFewerBytes) {
  EXPECT_EQ(with_bytes_an_entry(10).method, Method::strips);
  EXPECT_EQ(with_bytes_an_entry(10).reason, "strips moves 83% of the bytes of csr");
  EXPECT_EQ(with_bytes_an_entry(14).method, Method::csr);
  EXPECT_EQ(with_bytes_an_entry(14).reason, "strips would move 114% of the bytes of csr");
}

TEST(Chooser, NeverPicksTheEmulatorOrSurveysInVain) {
  Problem host = large;
  host.gpu = false;
  Problem small = large;
  small.entries = 1000;
  Problem old = large;
  old.capability = 70;
  for (const Problem& problem : {host, small, old}) {
    EXPECT_EQ(choose(Method::automatic, problem, must_not_survey).method, Method::csr);
  }
  EXPECT_EQ(choose(Method::strips, host, must_not_survey).method, Method::strips);
  EXPECT_EQ(choose(Method::csr, large, must_not_survey).method, Method::csr);
  EXPECT_THAT([&] { choose(Method::strips, old, must_not_survey); },
              testing::ThrowsMessage<std::invalid_argument>(HasSubstr("sm_70")));
}

TEST(Chooser, ResolvesThePrecision) {
  EXPECT_EQ(resolve(Precision::native, 8), Precision::fp64);
  EXPECT_EQ(resolve(Precision::native, 4), Precision::fp32);
  EXPECT_EQ(resolve(Precision::bf16, 4), Precision::bf16);
  EXPECT_THROW(resolve(Precision::fp64, 4), std::invalid_argument);
}

TEST(Names, ParseBack) {
  for (const char* text : {"auto", "csr", "strips"})
    EXPECT_STREQ(name(sptc::parse_method(text)), text);
  EXPECT_THAT(
      [] { parse_method("swapped", Operation::spmv); },
      testing::ThrowsMessage<std::invalid_argument>(testing::EndsWith("are auto, csr, strips")));
  EXPECT_EQ(parse_precision("tf32"), Precision::tf32);
  EXPECT_THAT([] { parse_precision("fp16"); },
              testing::ThrowsMessage<std::invalid_argument>(HasSubstr("tf32, f16, bf16")));
}

}  // namespace
}  // namespace sptc::detail
