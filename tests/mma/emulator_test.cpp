// The emulator's lanes and rounding, against values worked out by hand.
#include <gtest/gtest.h>

#include <sptc/mma/block.hpp>

namespace sptc::detail::emulated {
namespace {

TEST(Lanes, ExchangeValues) {
  int checked = 0;
  warp::launch(nullptr, 3, 1, [&](std::uint32_t number, int) {
    const int lane = warp::lane();
    EXPECT_EQ(warp::shuffle(100 * number + lane, lane ^ 5), 100 * number + (lane ^ 5));
    EXPECT_EQ(warp::ballot(lane % 16 == 1), 0x00020002U);
    EXPECT_EQ(warp::warp_max(lane * 7 % 32), 31U);
    ++checked;
  });
  EXPECT_EQ(checked, 96);
}

TEST(Lanes, MustAllReachAnExchange) {
  const auto kernel = [](std::uint32_t, int) {
    if (warp::lane() != 9) warp::ballot(true);
  };
  EXPECT_THROW(warp::launch(nullptr, 1, 1, kernel), std::logic_error);
}

TEST(Lanes, MustAlignTheirLoads) {
  alignas(16) const Array<char, 32> bytes{};
  const auto kernel = [&](std::uint32_t, int) {
    warp::load_once<16>(&bytes[warp::lane() == 3 ? 8 : 0]);
  };
  EXPECT_THROW(warp::launch(nullptr, 1, 1, kernel), std::logic_error);
}

template <class Body>
struct TwoWarps : Body {
  static constexpr int threads = 64;
};

template <class Body>
void run_block(const Body& body) {
  warp::launch_blocks(nullptr, 1, 64 * sizeof(int), TwoWarps<Body>{body});
}

TEST(Blocks, SeeACopyOnlyAfterItsWaitAndABarrier) {
  Array<int, 64> numbers{};
  for (int t = 0; t < 64; ++t) numbers[t] = t;
  run_block([&](std::uint32_t, void* shared) {
    const int t = warp::thread();
    auto* copies = static_cast<int*>(shared);
    warp::copy_async<sizeof(int)>(copies + t, &numbers[t]);
    warp::commit_copies();
    warp::await_copies<1>();
    EXPECT_EQ(copies[t], -1);
    warp::await_copies<0>();
    warp::sync_block();
    EXPECT_EQ(copies[63 - t], 63 - t);
  });
}

TEST(Blocks, MustAllReachABarrier) {
  const auto kernel = [](std::uint32_t, void*) {
    if (warp::thread() < 32) warp::sync_block();
  };
  EXPECT_THROW(run_block(kernel), std::logic_error);
}

template <class Input>
float rounded(float value) {
  return Input::widen(Input::narrow(value));
}

TEST(Rounding, F16) {
  EXPECT_EQ(mma::F16::narrow(-2.5F), 0xC100);
  EXPECT_EQ(rounded<mma::F16>(2049), 2048);
  EXPECT_EQ(rounded<mma::F16>(2051), 2052);
  EXPECT_EQ(rounded<mma::F16>(65519), 65504);
  EXPECT_EQ(rounded<mma::F16>(65520), INFINITY);
  EXPECT_EQ(rounded<mma::F16>(0x1.8p-24F), 0x1p-23F);
  EXPECT_EQ(rounded<mma::F16>(0x1p-25F), 0);
  EXPECT_TRUE(std::isnan(rounded<mma::F16>(NAN)));
}

TEST(Rounding, Bf16TiesToEvenAndTf32Away) {
  EXPECT_EQ(rounded<mma::Bf16>(257), 256);
  EXPECT_EQ(rounded<mma::Bf16>(259), 260);
  EXPECT_EQ(rounded<mma::Tf32>(-2049), -2050);
  EXPECT_EQ(rounded<mma::Tf32>(2048.9F), 2048);
  EXPECT_TRUE(std::isnan(rounded<mma::Bf16>(bit_cast<float>(0x7F800001U))));
  EXPECT_TRUE(std::isnan(rounded<mma::Tf32>(bit_cast<float>(0x7FFFFFFFU))));
}

TEST(Rounding, SumsAreCutNotRounded) {
  const Array<warp::Factor, 1> one{{warp::make_factor(1, -14)}};
  const Array<warp::Factor, 1> three_quarters_of_a_step{{warp::make_factor(0x1.8p-24, -126)}};
  EXPECT_EQ(warp::add_products(1.0F, one, three_quarters_of_a_step), 1.0F);
}

}  // namespace
}  // namespace sptc::detail::emulated
