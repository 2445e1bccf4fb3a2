// Wherever one rank runs out of memory in gamg's set-up, all hand the rest to PETSc. Kokkos must
// have been told to load failing_tool.cpp.
#include "plugin/dense.hpp"
#include "plugin/pc/gamg.hpp"

extern "C" int sptc_kernels_before_failure;

namespace test {
namespace {

/// Returns whether the last rank got as far as that kernel.
bool fails_at(int kernel, const std::function<void()>& body) {
  const bool is_last = PetscGlobalRank == ranks() - 1;
  sptc_kernels_before_failure = is_last ? kernel : -1;
  body();
  int has_failed = std::exchange(sptc_kernels_before_failure, -1) < 0 ? 1 : 0;
  MPI_Bcast(&has_failed, 1, MPI_INT, ranks() - 1, PETSC_COMM_WORLD);
  return has_failed != 0;
}

TEST(Shortage, HandsTheSetUpToPetsc) {
  const MatrixMaker make = maker_of(rough_diffusion(40, 40));
  const PetscInt expected = GamgSolve(MATAIJ, make, "").iterations;
  std::optional<GamgSolve> ours;
  int partly = 0;
  for (int kernel = 0; fails_at(kernel, [&] { ours.emplace(MATAIJSPTC, make, ""); });
       kernel += 1 + kernel / 8) {
    EXPECT_GT(ours->reason, 0);
    EXPECT_LE(ours->iterations, 1.1 * expected + 2);
    expect_galerkin_levels(*ours);
    const std::string view = ours->view();
    EXPECT_THAT(view, testing::HasSubstr(ranks() == 1 ? "bad_alloc" : "another rank failed"));
    partly += view.find("PETSc made all but the first") != std::string::npos ? 1 : 0;
    ours.reset();
  }
  EXPECT_GT(partly, 0);
}

TEST(Shortage, HandsNewValuesToPetsc) {
  GamgSolve ours(MATAIJSPTC, maker_of(rough_diffusion(40, 40)), "");
  int kernel = 0;
  const auto solve_again = [&] {
    OK(MatShift(ours.A, 0.01));
    ours.solve();
  };
  for (; fails_at(kernel, solve_again); ++kernel) expect_galerkin_levels(ours);
  EXPECT_GT(kernel, 1);
}

TEST(Shortage, SolvesFewerColumnsAtATime) {
  const Columns b = random_columns(900, 8);
  int kernel = 0;
  for (bool has_failed = true; has_failed; ++kernel) {
    GamgSolve ours(MATAIJSPTC, maker_of(rough_diffusion(30, 30)), "-ksp_type cg");
    const OwnedMat X = dense_for(ours.A, b);
    const int before = count_of_event("SptcKrylov");
    has_failed = fails_at(kernel, [&] { OK(KSPMatSolve(ours.ksp, dense_for(ours.A, b), X)); });
    const Columns x = columns_of(X);
    for (std::size_t c = 0; c < b.size(); ++c)
      EXPECT_THAT(product(ours.A, x[c]), testing::Pointwise(testing::DoubleNear(1e-5), b[c]));
    // The first copies are the iteration's, which then tries again with two halves.
    const bool is_halved = count_of_event("SptcKrylov") == before + 3;
    EXPECT_TRUE(is_halved || kernel > 0);
    EXPECT_THAT(ours.view(),
                testing::HasSubstr(has_failed ? "up to 4 columns" : "up to 8 columns"));
  }
  EXPECT_GT(kernel, 4);
}

}  // namespace
}  // namespace test
