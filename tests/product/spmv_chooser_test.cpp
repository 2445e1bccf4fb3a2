#include <gmock/gmock.h>

#include <sptc/product/spmv_chooser.hpp>

namespace sptc::detail {
namespace {

using testing::HasSubstr;

constexpr Problem large{1'000'000, 1'000'000, 20'000'000, 8, 4, true, 90};

Survey must_not_survey(Method /*method*/) {
  ADD_FAILURE() << "a survey could not have changed the choice";
  return {};
}

Survey with_bytes(double an_entry, int value_bytes) {
  return {true, static_cast<std::int64_t>(an_entry * large.entries), value_bytes};
}

Choice among(const Survey& patterns, const Survey& sliced, const Problem& problem = large,
             Precision precision = Precision::fp64) {
  return choose(Method::automatic, precision, problem, [&](Method method) {
    EXPECT_NE(method, Method::strips);
    return method == Method::patterns ? patterns : sliced;
  });
}

TEST(Chooser, TakesTheFormatThatMovesFewestBytes) {
  EXPECT_EQ(among({}, with_bytes(10, 8)).reason, "sliced moves about 83% of the bytes of csr");
  EXPECT_EQ(among(with_bytes(8.1, 8), with_bytes(10, 8)).method, Method::patterns);
  EXPECT_EQ(among(with_bytes(8.5, 8), with_bytes(8.3, 8)).method, Method::sliced);
  EXPECT_EQ(among(with_bytes(8.3, 8), with_bytes(8.3, 8)).method, Method::sliced);
  EXPECT_EQ(among(with_bytes(0.1, 0), with_bytes(4, 2)).method, Method::patterns);
}

TEST(Chooser, TakesStripsAtTheTensorCoresPrecisions) {
  EXPECT_EQ(among({}, with_bytes(4.1, 2), large, Precision::f16).method, Method::strips);
  EXPECT_EQ(among(with_bytes(0.1, 0), {}, large, Precision::f16).method, Method::patterns);
  EXPECT_EQ(among({}, with_bytes(6.1, 4), large, Precision::fp32).method, Method::sliced);
}

TEST(Chooser, OnTheHostTakesOnlyRowsThatRepeat) {
  Problem host = large;
  host.gpu = false;
  EXPECT_EQ(among(with_bytes(0.1, 0), {}, host).method, Method::patterns);
  EXPECT_EQ(among(with_bytes(8.1, 8), with_bytes(4, 2), host, Precision::f16).method, Method::csr);
}

TEST(Chooser, ReviewsOnlyLargeSlicesWithIdleLanes) {
  const auto built = [](double steps, int value_bytes = 8) {
    Survey survey = with_bytes(10.3, value_bytes);
    survey.steps_per_entry = steps;
    return survey;
  };
  Problem small = large;
  small.entries /= 10;
  Problem slow_in_fp64 = large;
  slow_in_fp64.capability = 89;
  EXPECT_GT(products_before_review(large, built(2)), 100);
  EXPECT_EQ(products_before_review(large, built(1.3)), 0);
  EXPECT_EQ(products_before_review(large, built(2, 2)), 0);
  EXPECT_EQ(products_before_review(small, built(2)), 0);
  EXPECT_EQ(products_before_review(slow_in_fp64, built(2)), 0);
}

TEST(Chooser, AReviewTakesStripsUnlessItPadsTooMuch) {
  const auto against = [](double bytes) {
    return review(large, with_bytes(10.3, 8), [&](Method) { return with_bytes(bytes, 8); });
  };
  EXPECT_EQ(against(10.7).value_or(Choice{Method::sliced, ""}).method, Method::strips);
  EXPECT_FALSE(against(11.3).has_value());
}

TEST(Chooser, NeverSurveysInVain) {
  const Problem small_on_host{100, 100, 1000};
  Problem old = large;
  old.capability = 70;
  const auto choice = [](Method method, const Problem& problem) {
    return choose(method, Precision::fp64, problem, must_not_survey).method;
  };
  for (const Problem& problem : {small_on_host, old})
    EXPECT_EQ(choice(Method::automatic, problem), Method::csr);
  EXPECT_EQ(choice(Method::strips, small_on_host), Method::strips);
  EXPECT_EQ(choice(Method::csr, old), Method::csr);
  EXPECT_THAT([&] { choice(Method::sliced, old); },
              testing::ThrowsMessage<std::invalid_argument>(HasSubstr("sm_70")));
}

TEST(Chooser, SurveysOnlyTheMethodsThatCouldStillWin) {
  const auto surveyed = [](const Survey& patterns, const Problem& problem, Precision precision) {
    std::string names;
    choose(Method::automatic, precision, problem, [&](Method method) {
      names += std::string(name(method)) + " ";
      return method == Method::patterns ? patterns : with_bytes(10, 8);
    });
    return names;
  };
  Problem host = large;
  host.gpu = false;
  Problem few_rows = large;
  few_rows.rows = 99'999;
  EXPECT_EQ(surveyed(with_bytes(0.1, 0), large, Precision::fp64), "patterns ");
  EXPECT_EQ(surveyed(with_bytes(8.1, 8), large, Precision::fp64), "patterns sliced ");
  EXPECT_EQ(surveyed(with_bytes(2.1, 2), large, Precision::f16), "patterns ");
  EXPECT_EQ(surveyed({}, few_rows, Precision::fp64), "sliced ");
  EXPECT_EQ(surveyed({}, few_rows, Precision::f16), "");
  EXPECT_EQ(surveyed({}, host, Precision::fp64), "patterns ");
}

TEST(Chooser, LetsASampleDeclineAMethodButNotTakeIt) {
  Problem host = large;
  host.gpu = false;
  const auto choice = [&](const Survey& sampled, const std::function<Survey(Method)>& survey) {
    return choose(Method::automatic, Precision::fp64, host, survey, [&](Method) { return sampled; })
        .method;
  };
  EXPECT_EQ(choice({}, must_not_survey), Method::csr);
  EXPECT_EQ(choice(with_bytes(7, 0), must_not_survey), Method::csr);
  EXPECT_EQ(choice(with_bytes(1, 0), [](Method) { return with_bytes(7, 0); }), Method::csr);
  EXPECT_EQ(choice(with_bytes(1, 0), [](Method) { return with_bytes(2, 0); }), Method::patterns);
}

TEST(Chooser, KnowsAMethodOnlyByItsDefinition) {
  MethodDefinitions methods = own_methods();
  MethodDefinition& other = methods[Method::strips] = {};
  const auto choice = [&](Method requested, double bytes, Precision precision) {
    const auto survey = [&](Method method) {
      if (method == Method::patterns) return Survey{};
      return with_bytes(method == Method::sliced ? 6 : bytes, 4);
    };
    return choose(requested, precision, large, survey, nullptr, methods).method;
  };
  EXPECT_EQ(choice(Method::automatic, 5, Precision::fp64), Method::sliced);
  other.best_speed = [](const Problem&, Precision) { return Speed::matrix_bound; };
  other.estimate = [](const Problem&, Precision, const LazySurvey& survey) {
    return Estimate{Speed::matrix_bound, survey().product_bytes};
  };
  EXPECT_EQ(choice(Method::automatic, 5, Precision::fp64), Method::strips);
  EXPECT_EQ(choice(Method::automatic, 7, Precision::fp64), Method::sliced);
  other.highest_precision = Precision::fp32;
  EXPECT_EQ(choice(Method::automatic, 5, Precision::fp32), Method::strips);
  EXPECT_EQ(choice(Method::automatic, 5, Precision::fp64), Method::sliced);
  EXPECT_THAT(
      [&] { choice(Method::strips, 5, Precision::fp64); },
      testing::ThrowsMessage<std::invalid_argument>(HasSubstr("can are auto, csr, sliced")));
}

TEST(Chooser, ResolvesThePrecision) {
  EXPECT_EQ(resolve(Precision::native, 8), Precision::fp64);
  EXPECT_EQ(resolve(Precision::native, 4), Precision::fp32);
  EXPECT_EQ(resolve(Precision::bf16, 4), Precision::bf16);
  EXPECT_THROW(resolve(Precision::fp64, 4), std::invalid_argument);
}

TEST(Names, KeepTheirReleasedValues) {
  int value = 0;
  for (const char* text : {"auto", "csr", "strips", "swapped", "banded", "direct", "sliced",
                           "patterns", "tune", "rows", "tiles", "condensed", "matched"})
    EXPECT_EQ(static_cast<int>(sptc::parse_method(text)), value++) << text;
}

TEST(Names, AreListedForEachOperation) {
  using testing::MatchesRegex;
  const std::string spmv = method_names(Operation::spmv);
  EXPECT_THAT(spmv, MatchesRegex("auto, csr, strips, sliced, patterns, (.*, )?tune"));
  EXPECT_THAT(spmv, testing::Not(HasSubstr("tiles")));
  EXPECT_THAT(
      method_names(Operation::spmm),
      MatchesRegex(
          "auto, csr, strips, sliced, patterns, rows, tiles, condensed, matched, (.*, )?tune"));
  EXPECT_EQ(method_names(Operation::stencil), "auto, swapped, banded, direct");
}

TEST(Names, ParseBack) {
  for (const char* text : {"auto", "csr", "strips", "sliced", "patterns", "tune"})
    EXPECT_STREQ(name(sptc::parse_method(text)), text);
  EXPECT_THAT([] { parse_method("swapped", Operation::spmv); },
              testing::ThrowsMessage<std::invalid_argument>(
                  testing::EndsWith("are " + method_names(Operation::spmv))));
  EXPECT_EQ(parse_precision("tf32"), Precision::tf32);
  EXPECT_THAT([] { parse_precision("fp16"); },
              testing::ThrowsMessage<std::invalid_argument>(HasSubstr("tf32, f16, bf16")));
}

}  // namespace
}  // namespace sptc::detail
