// Holds the layouts of shapes.hpp to the hardware, and the emulator to both.
#include <random>

#include "probe.hpp"
#include "support/places.hpp"

namespace sptc::detail::mma {
namespace {

using test::Place;

template <class Shape>
using Warp = Array<LaneOperands<Shape>, warp_size>;

template <class Input, class Fragment>
void set(Fragment& fragment, int element, double value) {
  const auto narrow = Input::narrow(static_cast<typename Input::Sum>(value));
  std::memcpy(reinterpret_cast<char*>(&fragment) + element * sizeof(narrow), &narrow,
              sizeof(narrow));
}

template <class T, class OnHost, class OnGpu>
void run_at(Place place, std::vector<T>& data, const OnHost& on_host, const OnGpu& on_gpu) {
  if (place == Place::emulator) return on_host(data.data());
  if constexpr (test::has_gpu) {
    const Kokkos::View<T*, Kokkos::HostSpace> host(data.data(), data.size());
    const auto device =
        Kokkos::create_mirror_view_and_copy(Kokkos::DefaultExecutionSpace::memory_space(), host);
    on_gpu(device.data());
    Kokkos::deep_copy(host, device);
  }
}

template <class Shape>
std::vector<Warp<Shape>> run(Place place, std::vector<Warp<Shape>> warps) {
  const auto count = static_cast<std::uint32_t>(warps.size());
  run_at(
      place, warps, [&](auto* data) { detail::emulated::probe(data->items, count); },
      [&](auto* data) { detail::gpu::probe(data->items, count); });
  return warps;
}

template <class Shape>
std::vector<unsigned> legal_nibbles() {
  if (!Shape::sparse) return {0};
  if (Shape::Input::packed == 1) return {0x4, 0xE};
  return {0x4, 0x8, 0xC, 0x9, 0xD, 0xE};
}

template <class Shape>
constexpr int selectors() {
  if constexpr (Shape::sparse) {
    return Shape::selectors;
  } else {
    return 1;
  }
}

template <class Shape>
double entry(const Warp<Shape>& warp, int row, int column) {
  return warp[4 * (row % 8) + column / 2].c[2 * (row / 8) + column % 2];
}

/// Gives the chunk of the value at `at` this nibble and all others a different one, and returns the
/// value's column in the whole A.
template <class Shape>
int describe(Warp<Shape>& warp, Position at, unsigned nibble, int selector) {
  if constexpr (Shape::sparse) {
    const int chunk = at.column / Shape::Input::packed;
    const unsigned other = nibble == 0x4 ? 0xE : 0x4;
    for (auto& lane : warp.items) {
      lane.metadata = other * 0x11111111U;
      lane.selector = selector;
    }
    warp[Shape::metadata_lane(at.row, chunk, selector)].metadata ^=
        (other ^ nibble) << Shape::metadata_shift(at.row, chunk);
    return chunk * Shape::chunk_width +
           Shape::kept_column(nibble, at.column % Shape::Input::packed);
  } else {
    return at.column;
  }
}

/// A one at each place of A, under each nibble and selector, must copy one row of B, whose entries
/// all differ, to one row of the result. That fixes every position in A, B, C and the metadata.
template <class Shape>
void check_one_hot(Place place) {
  using Input = typename Shape::Input;
  const auto b_value = [](int k, int column) { return 1 + 8 * k + column; };
  Warp<Shape> blank{};
  for (int i = 0; i < warp_size * Shape::b_elements; ++i) {
    const Position at = Shape::b_position(i % warp_size, i / warp_size);
    set<Input>(blank[i % warp_size].b, i / warp_size, b_value(at.row, at.column));
  }
  std::vector<Warp<Shape>> warps;
  std::vector<Position> ones;
  for (int selector = 0; selector < selectors<Shape>(); ++selector) {
    for (const unsigned nibble : legal_nibbles<Shape>()) {
      for (int i = 0; i < warp_size * Shape::a_elements; ++i) {
        Warp<Shape>& warp = warps.emplace_back(blank);
        set<Input>(warp[i % warp_size].a, i / warp_size, 1);
        const Position at = Shape::a_position(i % warp_size, i / warp_size);
        ones.push_back({at.row, describe<Shape>(warp, at, nibble, selector)});
      }
    }
  }
  warps = run<Shape>(place, warps);
  for (std::size_t w = 0; w < warps.size(); ++w) {
    for (int i = 0; i < Shape::m * Shape::n; ++i) {
      ASSERT_EQ(entry<Shape>(warps[w], i / 8, i % 8),
                i / 8 == ones[w].row ? b_value(ones[w].column, i % 8) : 0)
          << "case " << w << ", with a one at (" << ones[w].row << ", " << ones[w].column << ")";
    }
  }
}

/// Operands of both signs and very different sizes, with some zeros, and random legal metadata.
template <class Shape>
std::vector<Warp<Shape>> random_warps() {
  using Input = typename Shape::Input;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  const std::vector<unsigned> nibbles = legal_nibbles<Shape>();
  std::vector<Warp<Shape>> warps(96);
  for (std::size_t w = 0; w < warps.size(); ++w) {
    const auto value = [&] {
      return random() % 8 == 0
                 ? 0
                 : std::ldexp(uniform(random), -static_cast<int>(random() % (1 + w / 4)));
    };
    for (auto& lane : warps[w].items) {
      for (int e = 0; e < Shape::a_elements; ++e) set<Input>(lane.a, e, value());
      for (int e = 0; e < Shape::b_elements; ++e) set<Input>(lane.b, e, value());
      for (auto& sum : lane.c.items) sum = static_cast<typename Input::Sum>(value());
      for (int n = 0; n < 8; ++n) lane.metadata |= nibbles[random() % nibbles.size()] << (4 * n);
      lane.selector = static_cast<int>(w % selectors<Shape>());
    }
  }
  return warps;
}

int capability() { return device_of(Kokkos::DefaultExecutionSpace()).capability; }

/// sm_90 must give the emulator's bits; other GPUs round the last few otherwise.
template <class Shape>
void check_against_emulator() {
  const auto expected = run<Shape>(Place::emulator, random_warps<Shape>());
  const auto actual = run<Shape>(Place::gpu, random_warps<Shape>());
  const double tolerance =
      capability() == 90
          ? 0
          : Shape::k * Shape::k * std::numeric_limits<typename Shape::Input::Sum>::epsilon();
  for (std::size_t w = 0; w < actual.size(); ++w) {
    for (int i = 0; i < Shape::m * Shape::n; ++i) {
      ASSERT_NEAR(entry<Shape>(actual[w], i / 8, i % 8), entry<Shape>(expected[w], i / 8, i % 8),
                  tolerance)
          << "warp " << w << ", entry " << i;
    }
  }
}

#define SPTC_CHECK_SHAPE(...) check(__VA_ARGS__{}, #__VA_ARGS__);

template <class Body>
void for_each_shape(Place place, const Body& body) {
  const auto check = [&](auto shape, const char* name) {
    SCOPED_TRACE(name);
    if (place == Place::emulator || !needs_sm_90<decltype(shape)> || capability() >= 90)
      body(shape);
  };
  SPTC_FOR_EACH_SHAPE(SPTC_CHECK_SHAPE)
}

class Instructions : public test::PlaceTest {};
INSTANTIATE_TEST_SUITE_P(On, Instructions, test::both_places, test::place_name);

TEST_P(Instructions, PutOneHotOperandsWhereTheLayoutsSay) {
  for_each_shape(GetParam(), [](auto shape) { check_one_hot<decltype(shape)>(GetParam()); });
}

TEST_P(Instructions, SkipAnInfinityThatTheMetadataDoesNotSelect) {
  using Shape = Sparse<F16, 32>;
  Warp<Shape> warp{};
  for (auto& lane : warp.items) lane.metadata = split_chunks_metadata;
  set<F16>(warp[0].b, 0, INFINITY);
  warp = run<Shape>(GetParam(), {warp})[0];
  EXPECT_TRUE(std::isnan(entry<Shape>(warp, 0, 0)));
  EXPECT_EQ(entry<Shape>(warp, 8, 0), 0);
}

TEST(Emulator, MultipliesAsTheGpuDoes) {
  SPTC_SKIP_IF_ABSENT(Place::gpu);
  for_each_shape(Place::gpu, [](auto shape) { check_against_emulator<decltype(shape)>(); });
}

template <class Input>
void check_rounding() {
  // Every sign and exponent, with fractions on and beside each kind of tie.
  std::vector<std::uint32_t> inputs;
  for (std::uint32_t top = 0; top < 512; ++top) {
    for (std::uint32_t bit = 8; bit < 24; ++bit) {
      for (const std::uint32_t fraction : {1U << bit, 3U << bit, (1U << bit) + 1, ~0U << bit}) {
        inputs.push_back(top << 23 | (top % 256 == 255 ? 0 : fraction & 0x7FFFFFU));
      }
    }
  }
  const auto count = static_cast<std::uint32_t>(inputs.size() / warp_size);
  const auto rounded_at = [&](Place place) {
    std::vector<std::uint32_t> words = inputs;
    run_at(
        place, words, [&](auto* data) { detail::emulated::probe_rounding<Input>(data, count); },
        [&](auto* data) { detail::gpu::probe_rounding<Input>(data, count); });
    return words;
  };
  const auto expected = rounded_at(Place::emulator);
  const auto actual = rounded_at(Place::gpu);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    ASSERT_EQ(Input::widen(actual[i]), Input::widen(expected[i])) << std::hex << inputs[i];
  }
}

TEST(Emulator, RoundsInputsAsTheGpuDoes) {
  SPTC_SKIP_IF_ABSENT(Place::gpu);
  check_rounding<Tf32>();
  check_rounding<F16>();
  check_rounding<Bf16>();
}

template <class Shape>
void check_illegal_nibbles() {
  const std::vector<unsigned> legal = legal_nibbles<Shape>();
  for (unsigned nibble = 0; nibble < 16; ++nibble) {
    if (std::count(legal.begin(), legal.end(), nibble) > 0) continue;
    Warp<Shape> warp{};
    describe<Shape>(warp, {11, 3}, nibble, 1);
    EXPECT_THROW(run<Shape>(Place::emulator, {warp}), std::logic_error) << nibble;
  }
}

TEST(Emulator, RejectsIllegalMetadata) {
  check_illegal_nibbles<Sparse<F16, 16>>();
  check_illegal_nibbles<Sparse<Bf16, 32>>();
  check_illegal_nibbles<Sparse<Tf32, 16>>();
}

}  // namespace
}  // namespace sptc::detail::mma
