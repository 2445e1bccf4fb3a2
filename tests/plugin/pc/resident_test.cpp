// A level that lives on the GPU alone answers whatever a program asks of it, as PETSc's own would.
#include "plugin/pc/gamg.hpp"

namespace test {
namespace {

/// Of a square level and its interpolation.
using Question = std::function<Vector(Mat, Mat)>;

bool is_on_gpu_alone(Mat A) {
  MatType type = nullptr;
  OK(MatGetType(A, &type));
  return std::string(type) == "residentsptc";
}

Vector times_random(Mat A) {
  PetscInt columns = 0;
  OK(MatGetSize(A, nullptr, &columns));
  return product(A, random_vector(columns));
}

/// For a call that makes a matrix.
Question made_by(const std::function<PetscErrorCode(Mat, Mat, Mat*)>& make) {
  return [make](Mat A, Mat P) {
    OwnedMat made;
    OK(make(A, P, made.out()));
    return times_random(made);
  };
}

Question solved_by(PCType type) {
  return [type](Mat A, Mat /*P*/) {
    Owned<PC, PCDestroy> pc;
    const OwnedVec x = right_vec(A, {});
    OK(PCCreate(PETSC_COMM_SELF, pc.out()));
    if (type != nullptr) OK(PCSetType(pc, type));
    OK(PCSetOperators(pc, A, A));
    OK(PCSetUp(pc));
    OK(PCApply(pc, left_vec(A, times_random(A)), x));
    return gathered(x);
  };
}

const std::map<std::string, Question> questions{
    {"norm",
     [](Mat A, Mat /*P*/) {
       Vector norm(1);
       OK(MatNorm(A, NORM_FROBENIUS, norm.data()));
       return norm;
     }},
    {"row",
     [](Mat /*A*/, Mat P) {
       PetscInt count = 0;
       const PetscScalar* values = nullptr;
       OK(MatGetRow(P, 9, &count, nullptr, &values));
       Vector row(values, values + count);
       OK(MatRestoreRow(P, 9, &count, nullptr, &values));
       return row;
     }},
    {"array",
     [](Mat A, Mat /*P*/) {
       const PetscScalar* values = nullptr;
       OK(MatSeqAIJGetArrayRead(A, &values));
       Vector first(values, values + 20);
       OK(MatSeqAIJRestoreArrayRead(A, &values));
       return first;
     }},
    {"insertion",
     [](Mat A, Mat /*P*/) {
       OK(MatSetValue(A, 0, 60, 0.5, ADD_VALUES));
       assemble(A);
       return times_random(A);
     }},
    {"copy", made_by([](Mat A, Mat, Mat* B) { return MatDuplicate(A, MAT_COPY_VALUES, B); })},
    {"dense",
     made_by([](Mat, Mat P, Mat* B) { return MatConvert(P, MATDENSE, MAT_INITIAL_MATRIX, B); })},
    {"transpose",
     made_by([](Mat, Mat P, Mat* B) { return MatTranspose(P, MAT_INITIAL_MATRIX, B); })},
    {"product", made_by([](Mat A, Mat P, Mat* B) {
       return MatMatMult(P, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, B);
     })},
    {"triple product", made_by([](Mat A, Mat P, Mat* B) {
       return MatRARt(A, P, MAT_INITIAL_MATRIX, PETSC_DEFAULT, B);
     })},
    {"lu", solved_by(PCLU)},
    {"sor", solved_by(PCSOR)},
    {"default", solved_by(nullptr)}};

TEST(ResidentLevels, AnswerAsPetscsOwn) {
  if (!on_gpu() || ranks() > 1) GTEST_SKIP() << "levels stay on a GPU on one rank only";
  for (const auto& [name, ask] : questions) {
    SCOPED_TRACE(name);
    GamgSolve ours(MATAIJSPTC, maker_of(rough_diffusion(60, 50)), "");
    GamgSolve stock(MATAIJ, maker_of(rough_diffusion(60, 50)), "");
    const PetscInt top = ours.levels() - 1;
    ASSERT_TRUE(is_on_gpu_alone(ours.matrix(top - 1)) && is_on_gpu_alone(ours.interpolation(top)));
    EXPECT_THAT(ask(ours.matrix(top - 1), ours.interpolation(top)),
                testing::Pointwise(testing::DoubleNear(1e-8),
                                   ask(stock.matrix(top - 1), stock.interpolation(top))));
    EXPECT_EQ(ours.solve(), stock.solve());
  }
}

TEST(ResidentLevels, StayThroughNewValuesAndNarrowCycles) {
  if (!on_gpu() || ranks() > 1) GTEST_SKIP() << "levels stay on a GPU on one rank only";
  for (const char* text : {"", "-pc_sptc_precision fp32"}) {
    GamgSolve ours(MATAIJSPTC, maker_of(rough_diffusion(60, 50)), text);
    OK(MatScale(ours.A, 2));
    const PetscInt before = ours.iterations;
    EXPECT_NEAR(ours.solve(), before, 1);
    expect_galerkin_levels(ours);
    for (PetscInt level = 1; level < ours.levels() - 1; ++level)
      EXPECT_TRUE(is_on_gpu_alone(ours.matrix(level)) &&
                  is_on_gpu_alone(ours.interpolation(level)));
  }
}

TEST(GamgLevels, AreNeverUploaded) {
  if (!on_gpu()) GTEST_SKIP() << "it needs a GPU";
  const auto uploads_with = [](PetscInt levels) {
    const int before = count_of_event("SptcUpload");
    GamgSolve ours(MATAIJSPTC, maker_of(rough_diffusion(60, 50)),
                   "-mg_coarse_pc_type jacobi -pc_gamg_coarse_eq_limit 10",
                   [&](PC pc, Mat /*A*/) { OK(PCGAMGSetNlevels(pc, levels)); });
    EXPECT_EQ(ours.levels(), levels);
    const PetscInt iterations = ours.iterations;
    OK(MatScale(ours.A, 2));
    EXPECT_NEAR(ours.solve(), iterations, 1);
    const int uploads = count_of_event("SptcUpload") - before;
    expect_galerkin_levels(ours);
    return uploads;
  };
  const int of_the_finest = uploads_with(2);
  EXPECT_GE(of_the_finest, 2);
  EXPECT_EQ(uploads_with(4), of_the_finest);
}

}  // namespace
}  // namespace test
