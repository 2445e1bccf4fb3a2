// HaloExchange in the default execution space, on however many ranks there are.
#include <gmock/gmock.h>

#include <sptc/halo.hpp>

namespace test {

using sptc::HaloExchange;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Exec = Kokkos::DefaultExecutionSpace;

/// The part at place i of an axis has 1 + 3 i points, so the first is thinner than most halos.
struct Ranks {
  MPI_Comm comm = MPI_COMM_NULL;
  int size = 0;
  int rank = 0;
  std::vector<int> periodic;
  std::vector<int> first;
  std::vector<int> points;
  std::vector<int> total;

  explicit Ranks(std::vector<int> wraps) : periodic(std::move(wraps)) {
    const int dimensions = static_cast<int>(periodic.size());
    std::vector<int> parts(dimensions);
    std::vector<int> place(dimensions);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Dims_create(size, dimensions, parts.data());
    MPI_Cart_create(MPI_COMM_WORLD, dimensions, parts.data(), periodic.data(), 0, &comm);
    MPI_Cart_get(comm, dimensions, parts.data(), periodic.data(), place.data());
    MPI_Comm_rank(comm, &rank);
    for (int d = 0; d < dimensions; ++d) {
      const auto before = [&](int i) { return parts[d] == 1 ? 5 * i : i + 3 * i * (i - 1) / 2; };
      first.push_back(before(place[d]));
      points.push_back(before(place[d] + 1) - before(place[d]));
      total.push_back(before(parts[d]));
    }
  }
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks() { MPI_Comm_free(&comm); }
};

template <class Data, class Layout>
void expect_filled(const std::vector<int>& periodic, const std::vector<int>& widths,
                   sptc::HaloOptions options) {
  using View = Kokkos::View<Data, Layout, Exec>;
  using T = typename View::value_type;
  const Ranks ranks(periodic);
  const int dimensions = static_cast<int>(widths.size());
  Layout layout;
  for (int d = 0; d < int{View::rank}; ++d)
    layout.dimension[d] = d < dimensions ? ranks.points[d] + 2 * widths[d] : 3;
  const View view("view", layout);
  const auto host = Kokkos::create_mirror(view);
  constexpr int untouched = -1;
  const auto value_at = [&](std::size_t element, int round, bool filled) {
    int value = round;
    int outside = 0;
    for (int d = 0; d < int{View::rank}; ++d) {
      int i = static_cast<int>(element / view.stride(d) % view.extent(d));
      if (d < dimensions) {
        i -= widths[d];
        outside += i < 0 || i >= ranks.points[d] ? 1 : 0;
        i += ranks.first[d];
        if (periodic[d] == 0 && (i < 0 || i >= ranks.total[d])) return untouched;
        i = (i + 9 * ranks.total[d]) % ranks.total[d];
      }
      value = 23 * value + i;
    }
    return outside > (filled ? options.corners ? 3 : 1 : 0) ? untouched : value;
  };
  HaloExchange halo(ranks.comm, ranks.points, widths, options);
  for (int round = 0; round < 2; ++round) {
    for (std::size_t e = 0; e < host.size(); ++e)
      host.data()[e] = static_cast<T>(value_at(e, round, false));
    Kokkos::deep_copy(view, host);
    halo.start(Exec(), view);
    halo.finish();
    Kokkos::deep_copy(host, view);
    int wrong = 0;
    for (std::size_t e = 0; e < host.size(); ++e)
      wrong += host.data()[e] == static_cast<T>(value_at(e, round, true)) ? 0 : 1;
    EXPECT_EQ(wrong, 0);
  }
}

TEST(Halo, FillsGhostsOfAnyWidthTypeAndLayout) {
  using Kokkos::LayoutLeft;
  using Kokkos::LayoutRight;
  for (const bool corners : {false, true}) {
    for (const int wraps : {0, 1}) {
      const sptc::HaloOptions options{
          corners, wraps == 0 ? sptc::HaloOptions::staged : sptc::HaloOptions::automatic};
      expect_filled<double*, LayoutLeft>({wraps}, {7}, options);
      expect_filled<float**, LayoutRight>({wraps, 1}, {1, 4}, options);
      expect_filled<short***, LayoutLeft>({1, wraps}, {2, 0}, options);
      expect_filled<double***, LayoutLeft>({wraps, wraps, wraps}, {1, 1, 1}, options);
      expect_filled<Kokkos::complex<double>****, LayoutRight>({wraps, 0, 1}, {3, 2, 1}, options);
    }
  }
}

void write_slowly(const Exec& exec, const Kokkos::View<double*, Exec>& view, double value) {
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(exec, 0, 1), KOKKOS_LAMBDA(int) {
        double delay = value;
        for (int i = 0; i < 2000; ++i) delay = sqrt(delay * delay);
        view(1) = delay;
      });
}

void add_ghosts(const Exec& exec, const Kokkos::View<double*, Exec>& view,
                const Kokkos::View<double, Exec>& sum) {
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(exec, 0, 1), KOKKOS_LAMBDA(int) { sum() += view(0) + view(2); });
}

TEST(Halo, WaitsForTheKernelThatWritesTheView) {
  const Ranks ranks({1});
  HaloExchange halo(ranks.comm, {1}, {1});
  const Kokkos::View<double*, Exec> view("view", 3);
  const Kokkos::View<double, Exec> sum("sum");
#ifdef KOKKOS_ENABLE_CUDA
  const Exec other = Kokkos::Experimental::partition_space(Exec(), 1)[0];
#else
  const Exec other;
#endif
  for (const Exec& exec : {Exec(), other}) {
    Kokkos::fence();
    for (int k = 1; k <= 100; ++k) {
      write_slowly(exec, view, k);
      halo.start(exec, view);
      halo.finish();
      add_ghosts(exec, view, sum);
    }
  }
  double total = 0;
  Kokkos::deep_copy(total, sum);
  EXPECT_EQ(total, 2 * 100 * 101);
}

auto refuses(const char* text) { return ThrowsMessage<std::invalid_argument>(HasSubstr(text)); }

TEST(Halo, NamesWhatIsWrong) {
  const Ranks ranks({1, 1});
  const auto make = [&](const std::vector<int>& points, const std::vector<int>& widths) {
    return [=, &ranks] { HaloExchange(ranks.comm, points, widths); };
  };
  EXPECT_THAT([] { HaloExchange(MPI_COMM_WORLD, {4}, {1}); }, refuses("MPI_Cart_create"));
  EXPECT_THAT(make({4}, {1, 1}), refuses("has 2 dimensions"));
  EXPECT_THAT(make({4, ranks.rank}, {1, 1}), refuses("rank 0 has 0 points"));
  EXPECT_THAT(make({4, 4}, {1, -1}), refuses("the width -1"));

  HaloExchange halo(ranks.comm, {4, 4}, {1, 1});
  const Kokkos::View<float**, Kokkos::LayoutLeft, Exec> view("view", 6, 6);
  EXPECT_THAT([&] { halo.finish(); }, refuses("without start"));
  EXPECT_THAT([&] { halo.start(Exec(), Kokkos::View<float**, Exec>("small", 6, 5)); },
              refuses("extent 5 on index 1"));
  halo.start(Exec(), view);
  EXPECT_THAT([&] { halo.start(Exec(), view); }, refuses("before finish"));
  halo.finish();
  if (ranks.size == 1) return;
  EXPECT_THAT(make({4, 4 + ranks.rank}, {1, 1}), refuses("the same coordinate"));
  EXPECT_THAT(make({4, 4}, {1, ranks.rank}), refuses("but 0 on rank 0"));
  if (ranks.size > 2) return;
  if (ranks.rank == 0) {
    halo.start(Exec(), view);
  } else {
    halo.start(Exec(), Kokkos::View<float**, Kokkos::LayoutRight, Exec>("other", 6, 6));
  }
  EXPECT_THAT([&] { halo.finish(); }, refuses("another type or layout"));
}

}  // namespace test
