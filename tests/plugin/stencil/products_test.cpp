#include <cmath>

#include "plugin/stencil/grids.hpp"

namespace test {
namespace {

using testing::HasSubstr;

TEST(StencilMatrix, MadeFromAStencilEqualsTheAssembledOne) {
  for (const char* method : {"auto", "direct"}) {
    const ScopedOptions options(std::string("-mat_sptc_method ") + method);
    for (const Shape& shape : usual_shapes()) {
      const OwnedDM da = make_da(shape);
      // The second reaches across the thinnest parts, and beyond the DMDA's own stencil.
      for (const auto& [radius, star] : {std::pair(1, true), std::pair(3, shape.fields > 1)}) {
        SCOPED_TRACE(describe(shape) + ", radius " + std::to_string(radius));
        const Terms terms = random_terms(shape, radius, star);
        expect_same_matrix(from_terms(da, terms), reference_of(da, shape, terms));
      }
    }
  }
}

TEST(StencilMatrix, AssembledByValuesEqualsAij) {
  for (const Shape& shape : usual_shapes()) {
    const OwnedDM da = make_da(shape);
    for (const Medium medium : all_media) {
      SCOPED_TRACE(describe(shape) + ", medium " + std::to_string(static_cast<int>(medium)));
      const ScopedOptions options(medium == Medium::walls ? "-mat_sptc_method direct" : "");
      expect_same_matrix(assembled_on(da, MATSTENCILSPTC, medium),
                         assembled_on(da, MATAIJ, medium));
    }
  }
}

TEST(StencilMatrix, OneRankAloneMayKeepItsVectorOnTheHost) {
  const OwnedDM da = make_da({{30, 20}, {none, periodic}});
  const OwnedMat A = assembled_on(da, MATSTENCILSPTC, Medium::walls);
  const OwnedMat plain = assembled_on(da, MATAIJ, Medium::walls);
  const Vector values = random_vector(600);
  const OwnedVec x = right_vec(A, values);
  const OwnedVec y = left_vec(A, {});
  PetscInt first = 0;
  OK(VecGetOwnershipRange(x, &first, nullptr));
  for (const bool transposed : {false, true}) {
    for (const bool places : {false, first == 0, first > 0}) {
      if (places) OK(VecPlaceArray(x, values.data() + first));
      OK((transposed ? MatMultTranspose : MatMult)(A, x, y));
      if (places) OK(VecResetArray(x));
      EXPECT_THAT(gathered(y), testing::Pointwise(testing::DoubleNear(1e-11),
                                                  product(plain, values, transposed)));
    }
  }
}

TEST(StencilMatrix, TakesHostVectorsAndGivesResiduals) {
  const OwnedDM da = make_da({{30, 20}, {none, periodic}});
  const OwnedMat A = assembled_on(da, MATSTENCILSPTC, Medium::walls);
  const OwnedMat plain = assembled_on(da, MATAIJ, Medium::walls);
  expect_same_products(A, plain, VECSTANDARD);
  Vector expected = product(plain, ramp(600));
  const Vector b = random_vector(600);
  for (int i = 0; i < 600; ++i) expected[i] = b[i] - expected[i];
  const OwnedVec r = left_vec(A, Vector(600, NAN));
  OK(MatResidual(A, left_vec(A, b), right_vec(A, ramp(600)), r));
  EXPECT_THAT(gathered(r), testing::Pointwise(testing::DoubleNear(1e-10), expected));
}

/// Its vectors stay on the host, and have no cache.
void expect_right_on_the_host(const Shape& shape, Medium medium, const char* path) {
  SCOPED_TRACE(describe(shape) + ", medium " + std::to_string(static_cast<int>(medium)));
  const OwnedDM da = make_da(shape);
  const OwnedMat A = assembled_on(da, MATSTENCILSPTC, medium);
  const OwnedMat plain = assembled_on(da, MATAIJ, medium);
  PetscInt rows = 0;
  OK(MatGetLocalSize(A, &rows, nullptr));
  std::array<Vector, 3> arrays;
  std::array<OwnedVec, 3> vectors;
  for (std::size_t v = 0; v < vectors.size(); ++v) {
    arrays[v].resize(rows);
    OK(VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, rows, PETSC_DECIDE, arrays[v].data(),
                             vectors[v].out()));
  }
  const auto results = [&](Mat of) {
    const auto& [x, b, y] = vectors;
    for (PetscInt i = 0; i < rows; ++i) {
      arrays[0][i] = std::sin(i + 0.3 * PetscGlobalRank);
      arrays[1][i] = std::cos(3.0 * i);
      arrays[2][i] = NAN;
    }
    Vector all;
    const auto keep = [&](PetscErrorCode status, Vec result) {
      OK(status);
      const Vector values = gathered(result);
      all.insert(all.end(), values.begin(), values.end());
      // PETSc would give the last norm again, had the product not changed the vector's state.
      OK(VecNorm(result, NORM_INFINITY, &all.emplace_back()));
    };
    keep(MatMult(of, x, y), y);
    keep(MatMultTranspose(of, x, y), y);
    keep(MatMultAdd(of, x, b, y), y);
    keep(MatMultAdd(of, x, y, y), y);
    keep(MatMultTransposeAdd(of, x, b, y), y);
    keep(MatMultTransposeAdd(of, x, x, y), y);
    keep(MatResidual(of, b, x, y), y);
    keep(MatMult(of, b, y), y);
    return all;
  };
  for (int change = 0; change < 2; ++change) {
    EXPECT_THAT(results(A), testing::Pointwise(testing::DoubleNear(1e-11), results(plain)));
    EXPECT_THAT(viewed(A), HasSubstr(path));
    for (Mat of : {Mat{A}, Mat{plain}}) OK(MatShift(of, 0.5));
  }
  EXPECT_EQ(own_products(A), 16);
}

TEST(StencilMatrix, SmallAndThinGridsListTheirRowsOnTheHost) {
  std::vector<Shape> shapes = usual_shapes();
  shapes.push_back({{2 * ranks() + 1}, {periodic}});
  shapes.push_back({{6, 5 * ranks()}, {none, periodic}, 5, 1, DMDA_STENCIL_BOX, false});
  if (ranks() <= 2)
    shapes.push_back({{5, 12000 * ranks()}, {periodic, none}, 1, 1, DMDA_STENCIL_STAR, false});
  for (const Shape& shape : shapes) {
    for (const Medium medium : {Medium::walls, Medium::scaled, Medium::rough})
      expect_right_on_the_host(shape, medium, "a list of its rows");
  }
}

TEST(StencilMatrix, LargerGridsKeepTheirOffsetsOnTheHost) {
  if (ranks() > 4) GTEST_SKIP() << "a rank has too few points";
  for (const Shape& shape :
       {Shape{{181 * ranks(), 42}, {periodic, none}, 2, 1, DMDA_STENCIL_BOX, false},
        Shape{{121 * ranks(), 11, 9}, {none, periodic, none}, 1, 1, DMDA_STENCIL_BOX, false}}) {
    for (const Medium medium : {Medium::scaled, Medium::rough})
      expect_right_on_the_host(shape, medium, "row by row");
  }
}

TEST(StencilMatrix, LeftAndRightMayBeTheSameNeighbour) {
  if (ranks() > 4) GTEST_SKIP() << "the grid is too small";
  OwnedDM da;
  OK(DMDACreate2d(PETSC_COMM_WORLD, periodic, periodic, DMDA_STENCIL_STAR, 2, 4, 1, ranks(), 1, 1,
                  nullptr, nullptr, da.out()));
  OK(DMSetUp(da));
  const Terms terms{{{0, 0, 0, 0}, {0, 0, 1, 0}, {0, 0, -1, 0}, {0, 1, 0, 0}, {0, -1, 0, 0}},
                    {4, -1, -1, -1, -1}};
  const OwnedMat A = from_terms(da, terms);
  EXPECT_EQ(product(A, ramp(8)), Vector({-10, -6, -2, 2, -2, 2, 6, 10}));
  expect_same_matrix(A, reference_of(da, {{2, 4}, {periodic, periodic}}, terms));
}

TEST(StencilMatrix, RadiusThreeWrapsRoundSevenPoints) {
  const Shape shape{{7, 7, 7}, {periodic, periodic, periodic}};
  const OwnedDM da = make_da(shape);
  for (const auto& [radius, star] : {std::pair(3, false), std::pair(8, true)}) {
    const Terms terms = random_terms(shape, radius, star);
    expect_same_matrix(from_terms(da, terms), reference_of(da, shape, terms));
  }
}

TEST(StencilMatrix, StoresOnlyWhatVaries) {
  const OwnedDM da = make_da({{96, 64}, {none, none}, 1, 1, DMDA_STENCIL_STAR, false});
  const auto values_a_point = [&](Medium medium) {
    MatInfo info;
    OK(MatGetInfo(assembled_on(da, MATSTENCILSPTC, medium), MAT_GLOBAL_SUM, &info));
    EXPECT_EQ(info.nz_used, 5 * 96 * 64 - 2 * (96 + 64));
    return info.memory / sizeof(double) / (96 * 64);
  };
  EXPECT_DOUBLE_EQ(values_a_point(Medium::constant), 5.0 * ranks() / (96 * 64));
  EXPECT_LT(values_a_point(Medium::inclusion), 0.04);
  EXPECT_NEAR(values_a_point(Medium::reaction), 1, 0.04);
  EXPECT_THAT(viewed(assembled_on(da, MATSTENCILSPTC, Medium::reaction)),
              HasSubstr("and 1 for each point"));
  EXPECT_NEAR(values_a_point(Medium::scaled), 2, 0.04);
  EXPECT_THAT(viewed(assembled_on(da, MATSTENCILSPTC, Medium::scaled)),
              HasSubstr("and 1 for each point, and 1 factor of the stencil"));
}

TEST(StencilMatrix, AScaledStencilStaysLikeAijThroughChanges) {
  const OwnedDM da = make_da({{60, 48}, {none, periodic}, 2, 2, DMDA_STENCIL_STAR, false});
  const OwnedMat ours = assembled_on(da, MATSTENCILSPTC, Medium::scaled);
  const OwnedMat plain = assembled_on(da, MATAIJ, Medium::scaled);
  const auto change = [&](double most_values_a_row, const std::function<void(Mat)>& body) {
    MatInfo info;
    body(ours);
    body(plain);
    expect_same_matrix(ours, plain);
    std::array<PetscReal, 2> norms{};
    OK(MatNorm(ours, NORM_INFINITY, &norms[0]));
    OK(MatNorm(plain, NORM_INFINITY, &norms[1]));
    EXPECT_NEAR(norms[0], norms[1], 1e-13);
    OK(MatGetInfo(ours, MAT_GLOBAL_SUM, &info));
    EXPECT_LT(info.memory / sizeof(double) / (60 * 48 * 2), most_values_a_row);
  };
  Vector factors = random_vector(60 * 48 * 2);
  for (double& factor : factors) factor = 1 + factor / 4;
  const PetscInt zeroed = 1501;
  change(2.1, [](Mat A) { OK(MatScale(A, -0.3)); });
  change(2.1, [](Mat A) { OK(MatShift(A, 1)); });
  change(2.1, [&](Mat A) { OK(MatDiagonalScale(A, left_vec(A, factors), nullptr)); });
  change(2.1, [&](Mat A) {
    OK(MatSetOption(A, MAT_KEEP_NONZERO_PATTERN, PETSC_TRUE));
    OK(MatZeroRows(A, 1, &zeroed, 1, nullptr, nullptr));
  });
  change(2.6, [](Mat A) {
    const MatStencil row{0, 10, 10, 0};
    const MatStencil column{0, 10, 11, 0};
    const double value = 0.25;
    PetscInt first = 0;
    OK(MatGetOwnershipRange(A, &first, nullptr));
    if (first == 0) OK(MatSetValuesStencil(A, 1, &row, 1, &column, &value, ADD_VALUES));
    assemble(A);
  });
  change(18.1, [](Mat A) { OK(MatTranspose(A, MAT_INPLACE_MATRIX, &A)); });
  change(2.7, [](Mat A) { OK(MatTranspose(A, MAT_INPLACE_MATRIX, &A)); });
}

TEST(StencilMatrix, RowsThatRepeatTakeAFormatOfAijsptcOnTheGpu) {
  if (!on_gpu()) GTEST_SKIP() << "there is no GPU";
  const OwnedDM da = make_da({{120, 90}, {none, periodic}, 2, 1, DMDA_STENCIL_BOX, false});
  const OwnedMat A = assembled_on(da, MATSTENCILSPTC, Medium::walls);
  const OwnedMat plain = assembled_on(da, MATAIJ, Medium::walls);
  expect_same_products(A, plain);
  EXPECT_THAT(viewed(A), HasSubstr("a format of aijsptc's"));
  const auto residual = [&](Mat of) {
    const OwnedVec r = left_vec(of, {});
    OK(MatResidual(of, left_vec(of, ramp(21600)), right_vec(of, random_vector(21600)), r));
    return gathered(r);
  };
  EXPECT_THAT(residual(A), testing::Pointwise(testing::DoubleNear(1e-10), residual(plain)));
}

TEST(StencilMatrix, LargeScaledStencilsKeepTheirOwnKernelsOnAGpu) {
  if (!on_real_gpu() || ranks() > 2)
    GTEST_SKIP() << "there is no GPU, or a rank has too few points";
  for (const Shape& shape :
       {Shape{{742 * ranks(), 720}, {periodic, none}, 2, 1, DMDA_STENCIL_STAR, false},
        Shape{{83 * ranks(), 80, 85}, {none, none, periodic}, 1, 3, DMDA_STENCIL_STAR, false}}) {
    const OwnedDM da = make_da(shape);
    const OwnedMat A = assembled_on(da, MATSTENCILSPTC, Medium::scaled);
    PetscInt rows = 0;
    OK(MatGetSize(A, &rows, nullptr));
    const Vector x = random_vector(rows);
    EXPECT_THAT(product(A, x),
                testing::Pointwise(testing::DoubleNear(1e-12),
                                   product(assembled_on(da, MATAIJ, Medium::scaled), x)));
    EXPECT_THAT(viewed(A), HasSubstr("row by row"));
  }
}

TEST(StencilMatrix, TensorCoresServeTheCore) {
  const Shape shape{{80, 44}, {periodic, none}, 1, 1, DMDA_STENCIL_STAR, false};
  const OwnedDM da = make_da(shape);
  const Terms terms = random_terms(shape, 7, false);
  const OwnedMat plain = reference_of(da, shape, terms);
  {
    const ScopedOptions options("-mat_sptc_method banded");
    const OwnedMat A = from_terms(da, terms);
    expect_same_products(A, plain);
    EXPECT_THAT(viewed(A), HasSubstr("dense tensor cores"));
  }
  const ScopedOptions options("-mat_sptc_method swapped -mat_sptc_precision fp32");
  const OwnedMat A = from_terms(da, terms);
  const Vector x = random_vector(80 * 44);
  const Vector y = product(A, x);
  EXPECT_THAT(y, testing::Pointwise(testing::DoubleNear(2e-6), product(plain, x)));
  EXPECT_THAT(y, testing::Not(testing::Pointwise(testing::DoubleNear(1e-12), product(plain, x))));
  EXPECT_THAT(viewed(A),
              testing::AllOf(HasSubstr("sparse tensor cores"), HasSubstr("rounds the operator")));
}

TEST(StencilMatrix, SendsWhatTheLastKernelWrote) {
  const OwnedDM da = make_da({{2 * ranks()}, {periodic}, 1, 1, DMDA_STENCIL_STAR, false});
  const OwnedMat A = from_terms(da, {{{0, 0, 1, 0}}, {1}});
  const OwnedVec x = right_vec(A, Vector(2 * ranks(), 0));
  const OwnedVec sum = left_vec(A, Vector(2 * ranks(), 0));
  for (int k = 1; k <= 200; ++k) {
    OK(VecShift(x, 1));
    OK(MatMultAdd(A, x, sum, sum));
  }
  EXPECT_EQ(gathered(sum), Vector(2 * ranks(), 200 * 201 / 2.0));
}

TEST(StencilMatrix, NamesWhatIsWrong) {
  const OwnedDM da = make_da({{24, 16}, {none, none}, 1, 1, DMDA_STENCIL_STAR, false});
  const auto creation_error = [&](const MatStencil& offset, double weight) {
    OwnedMat A;
    return error_of([&] { return MatCreateStencilSptc(da, 1, &offset, &weight, A.out()); });
  };
  EXPECT_THAT(creation_error({0, 9, 0, 0}, 1), HasSubstr("limited to 8"));
  EXPECT_THAT(creation_error({0, 1, 0, 0}, NAN), HasSubstr("not finite"));
  {
    const ScopedOptions options("-mat_sptc_method strips");
    EXPECT_THAT(creation_error({}, 1), HasSubstr("swapped"));
  }
  if (PETSC_VERSION_LT(3, 20, 4)) {
    const OwnedDM mirrored = make_da({{8, 8, 8}, {mirror, none, none}});
    OwnedMat refused;
    EXPECT_THAT(error_of([&] {
                  return MatCreateStencilSptc(mirrored, 0, nullptr, nullptr, refused.out());
                }),
                HasSubstr("for mirrors in 3-D"));
  }
  const OwnedMat loose = empty_mat(MATSTENCILSPTC, 8, 8);
  EXPECT_THAT(error_of([&] { return MatSetUp(loose); }), HasSubstr("use the type aijsptc"));

  const OwnedMat A = assembled_on(da, MATSTENCILSPTC, Medium::walls);
  EXPECT_THAT(error_of([&] { return MatSetValue(A, 0, 2, 1, INSERT_VALUES); }),
              HasSubstr("outside the DMDA's stencil of width 1"));
  assemble(A);
  expect_same_matrix(A, assembled_on(da, MATAIJ, Medium::walls));
}

}  // namespace
}  // namespace test
