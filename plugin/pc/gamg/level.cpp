#include "pc/gamg/level.hpp"

#include <sptc/multigrid/aggregation.hpp>
#include <sptc/multigrid/graph.hpp>
#include <sptc/multigrid/householder.hpp>
#include <sptc/multigrid/prolongator.hpp>
#include <sptc/multigrid/shuffle.hpp>
#include <sptc/sparse/pattern_hash.hpp>
#include <sptc/spgemm/chain.hpp>

#include "aij/aijsptc.hpp"
#include "aij/block_arrays.hpp"
#include "aij/resident.hpp"
#include "aij/sparse/products.hpp"
#include "pc/gamg/spectrum.hpp"
#include "pc/vectors.hpp"
#include "report/events.hpp"

namespace sptc::plugin {
namespace {

using detail::RankRows;

/// GAMG's weight in smoothing a prolongator, over the largest eigenvalue.
constexpr double damping = 1.4;

/// That divisor of the ranks which leaves the count nearest to the wanted one, by their ratio.
int ranks_in_a_group(int ranks, int wanted) {
  int best = 1;
  const auto misfit = [&](int group) { return std::abs(std::log(1.0 * ranks / group / wanted)); };
  for (int group = 2; group <= ranks; ++group) {
    if (ranks % group == 0 && misfit(group) < misfit(best) - 1e-9) best = group;
  }
  return best;
}

class LevelMaker {
 public:
  LevelMaker(PC pc, Mat A, const AggSettings& settings, Descent& descent)
      : pc_(pc), A_(A), gamg_(gamg_of(pc)), settings_(settings), descent_(descent), ranks_(A) {}

  PetscErrorCode make(CoarseLevel* level, std::string* obstacle);

 private:
  int modes() const { return static_cast<int>(gamg_.data_cell_cols); }
  int block() const { return static_cast<int>(std::abs(A_->rmap->bs)); }
  bool stays_on_gpu(const RankRows& rows) const {
    return descent_.stays_on_gpu &&
           rows.local.pattern.entries <= std::numeric_limits<PetscInt>::max();
  }

  std::vector<std::int32_t> order_of(const RankRows& graph);
  void find_tentative_prolongator();
  void gather_onto_fewer_ranks();
  PetscErrorCode make_matrix(const RankRows& rows, std::optional<HostRows> on_host, int row_block,
                             Mat* made) const;
  PetscErrorCode make_guest(const RankRows& rows, HostRows on_host, int row_block, Mat* made) const;
  PetscErrorCode pass_on_near_null_space() const;

  PC pc_;
  Mat A_;
  PC_GAMG& gamg_;
  const AggSettings& settings_;
  Descent& descent_;
  const MpiRanks ranks_;
  detail::Place place_{detail::HostExec()};
  FactorRows source_;
  RankRows a_;
  multigrid::Tentative p_;
  int active_ranks_ = descent_.active_ranks;
};

std::vector<std::int32_t> LevelMaker::order_of(const RankRows& graph) {
  const auto nodes = static_cast<std::int32_t>(graph.rows.own());
  std::vector<std::int32_t> order =
      descent_.first_order.valid() ? descent_.first_order.get() : multigrid::shuffled(nodes);
  if (settings_.least_degree_first == PETSC_FALSE) return order;
  // PETSc's sort is not stable, so no other would break the ties alike.
  const std::vector<std::int32_t> degrees = multigrid::degrees_of(place_.space, graph);
  std::vector<PetscInt> sorted(order.begin(), order.end());
  std::vector<PetscInt> keys(nodes);
  std::transform(order.begin(), order.end(), keys.begin(),
                 [&](auto node) { return degrees[node]; });
  if (PetscSortIntWithArray(nodes, keys.data(), sorted.data()) != PETSC_SUCCESS)
    throw std::runtime_error("its nodes could not be sorted");
  return {sorted.begin(), sorted.end()};
}

void LevelMaker::find_tentative_prolongator() {
  if (modes() > multigrid::most_modes)
    throw std::length_error("it has more than " + std::to_string(multigrid::most_modes) +
                            " vectors in its near null space");
  if (gamg_.data != nullptr && gamg_.data_sz != A_->rmap->n * modes())
    throw std::length_error("its coordinates do not have the size of its matrix");
  a_ = source_.get(place_.space, block());
  const bool symmetrizes = settings_.symmetrizes == PETSC_TRUE && A_->symmetric != PETSC_BOOL3_TRUE;
  RankRows members;
  {
    const RankRows graph = multigrid::strength_graph(
        place_.space, ranks_, a_,
        {block(), static_cast<double>(gamg_.threshold[gamg_.current_level]), symmetrizes});
    // An empty row does no harm unless it is in an aggregate.
    if (!multigrid::has_diagonal(place_.space, ranks_, graph, 1) ||
        !multigrid::has_diagonal(place_.space, ranks_, a_, block() > 1 ? 0 : 1))
      throw std::invalid_argument("a row has no diagonal entry");
    const bool is_aggressive = gamg_.current_level < settings_.aggressive_levels;
    members =
        multigrid::aggregate(place_, ranks_, graph, order_of(graph),
                             {is_aggressive && settings_.squares == PETSC_TRUE,
                              is_aggressive ? static_cast<int>(settings_.aggressive_passes) : 1});
  }
  p_ = multigrid::tentative_prolongator(place_.space, ranks_, members, block(),
                                        {modes(), reinterpret_cast<const double*>(gamg_.data)});
}

/// Neighbouring ranks form groups, and one of each takes the group's coarse unknowns.
void LevelMaker::gather_onto_fewer_ranks() {
  const std::vector<std::int64_t>& before = p_.prolongator.columns.starts();
  const int size = ranks_.size();
  const double by_limit =
      static_cast<double>(before.back()) / std::max<PetscInt>(gamg_.min_eq_proc, 1);
  const int wanted =
      is_coarsest(gamg_, before.back()) && gamg_.use_parallel_coarse_grid_solver == PETSC_FALSE
          ? 1
          : static_cast<int>(std::clamp<double>(by_limit + 0.5, 1, active_ranks_));
  const int group = ranks_in_a_group(size, wanted);
  if (wanted == active_ranks_ || size / group >= active_ranks_) return;
  active_ranks_ = size / group;
  const bool is_spread = gamg_.layout_type == PCGAMG_LAYOUT_SPREAD;
  std::vector<std::int64_t> starts(size + 1);
  for (int rank = 0; rank <= size; ++rank) {
    const int groups_before =
        is_spread ? detail::divide_up(rank, group) : std::min(rank, active_ranks_);
    starts[rank] = before[groups_before * group];
  }
  multigrid::move_coarse_unknowns(place_.space, ranks_, starts, modes(), p_);
}

PetscErrorCode LevelMaker::make_matrix(const RankRows& rows, std::optional<HostRows> on_host,
                                       int row_block, Mat* made) const {
  PetscFunctionBegin;
  if (on_host && descent_.on_gpu) PetscCall(PetscLogGpuToCpu(on_host->bytes()));
  if (on_host && is_guest(descent_.finest))
    PetscFunctionReturn(make_guest(rows, std::move(*on_host), row_block, made));
  PetscCall(create_level_matrix(
      descent_.finest,
      {static_cast<PetscInt>(rows.rows.own()), static_cast<PetscInt>(rows.columns.own())},
      {row_block, modes()}, made));
  PetscCall(on_host ? fill_matrix(*made, *on_host) : make_resident(*made, rows));
  if (on_host && descent_.on_gpu) PetscCall(spare_upload(*made, rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// PETSc multiplies a guest only with matrices of its own type, so its levels have that type.
PetscErrorCode LevelMaker::make_guest(const RankRows& rows, HostRows on_host, int row_block,
                                      Mat* made) const {
  OperatorPtr fine;

  PetscFunctionBegin;
  {
    const PlainScope plain;
    PetscCall(create_around(PetscObjectComm(object(A_)), std::move(on_host),
                            static_cast<PetscInt>(rows.columns.own()), made));
    PetscCall(MatSetBlockSizes(*made, row_block, modes()));
    PetscCall(MatConvert(*made, object(A_)->type_name, MAT_INPLACE_MATRIX, made));
  }
  PetscCall(get_operator(A_, &fine));
  PetscCall(adopt(*made, fine->options(), Past::none));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LevelMaker::pass_on_near_null_space() const {
  PetscFunctionBegin;
  PetscCall(PetscFree(gamg_.data));
  gamg_.data_sz = static_cast<PetscInt>(p_.coarse_modes.size());
  gamg_.data_cell_rows = gamg_.data_cell_cols;
  PetscCall(PetscMalloc1(gamg_.data_sz, &gamg_.data));
  std::copy(p_.coarse_modes.begin(), p_.coarse_modes.end(), gamg_.data);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LevelMaker::make(CoarseLevel* level, std::string* obstacle) {
  PC_MG& mg = *static_cast<PC_MG*>(pc_->data);
  PetscReal largest = 0;
  std::uint64_t hash = 0;
  RankRows coarse;
  std::optional<HostRows> p_on_host;
  std::optional<HostRows> coarse_on_host;
  const auto attempt = [&](Event event, const std::function<void()>& body) {
    return !obstacle->empty() ? PETSC_SUCCESS : during(event, [&] {
      *obstacle = ranks_.attempt(body);
      return PetscErrorCode{PETSC_SUCCESS};
    });
  };

  PetscFunctionBegin;
  *level = {};
  PetscCall(guarded([&] { place_.space = space_of(descent_.on_gpu); }));
  PetscCall(source_.fetch(A_, descent_.on_gpu));
  PetscCall(attempt(Event::coarsen, [&] { find_tentative_prolongator(); }));
  if (!obstacle->empty() || p_.prolongator.columns.total() == 0) PetscFunctionReturn(PETSC_SUCCESS);
  mg.min_eigen_DinvA[gamg_.current_level] = mg.max_eigen_DinvA[gamg_.current_level] = 0;
  if (settings_.smoothing_steps > 0) {
    PetscCall(during(Event::coarsen,
                     [&] { return estimate_spectrum(pc_, A_, descent_.on_gpu, &largest); }));
  }
  // The estimate's products may have given up the copy on the GPU.
  FactorRows again;
  PetscCall(again.fetch(A_, descent_.on_gpu));
  PetscCall(attempt(Event::coarsen, [&] {
    if (ranks_.size() == 1) a_ = again.get(place_.space);
    for (PetscInt step = 0; step < settings_.smoothing_steps; ++step)
      p_.prolongator = multigrid::smoothed(place_, ranks_, a_, p_.prolongator, damping / largest);
    gather_onto_fewer_ranks();
  }));
  PetscCall(attempt(Event::sparse_product, [&] {
    const RankRows& p = p_.prolongator;
    const std::vector<detail::spgemm::Factor> factors{{p, true}, {a_}, {p}};
    coarse = detail::spgemm::Chain(place_, ranks_, factors).evaluate(place_, ranks_, factors);
    hash = pattern_hash(place_.space, ranks_, coarse);
    if (!stays_on_gpu(p)) p_on_host.emplace(place_.space, p);
    if (!stays_on_gpu(coarse)) coarse_on_host.emplace(place_.space, coarse);
  }));
  if (!obstacle->empty()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(make_matrix(p_.prolongator, std::move(p_on_host), block(), &level->prolongator));
  PetscCall(make_matrix(coarse, std::move(coarse_on_host), modes(), &level->matrix));
  PetscCall(mark_as_galerkin_product(level->matrix, A_, level->prolongator, descent_.on_gpu, hash));
  PetscCall(pass_on_near_null_space());
  descent_.active_ranks = active_ranks_;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

bool is_coarsest(const PC_GAMG& gamg, std::int64_t coarse_rows) {
  return coarse_rows <= gamg.coarse_eq_limit ||
         gamg.current_level + 2 >= std::min<PetscInt>(gamg.Nlevels, PETSC_MG_MAXLEVELS);
}

PetscErrorCode create_level_matrix(Mat finest, std::array<PetscInt, 2> sizes,
                                   std::array<PetscInt, 2> blocks, Mat* made) {
  OperatorPtr fine;
  OperatorPtr op;

  PetscFunctionBegin;
  PetscCall(MatCreate(PetscObjectComm(object(finest)), made));
  PetscCall(MatSetSizes(*made, sizes[0], sizes[1], PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSizes(*made, blocks[0], blocks[1]));
  PetscCall(PetscLayoutSetUp((*made)->rmap));
  PetscCall(PetscLayoutSetUp((*made)->cmap));
  PetscCall(MatSetType(*made, object(finest)->type_name));
  PetscCall(get_operator(finest, &fine));
  PetscCall(adopt(*made, fine->options(), Past::none));
  PetscCall(get_operator(*made, &op));
  op->set_options(fine->options());
  PetscCall(follow_vector_type(*made, finest->defaultvectype));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode make_coarse_level(PC pc, Mat A, Descent& descent, CoarseLevel* level,
                                 std::string* obstacle) {
  AggSettings* settings = nullptr;

  PetscFunctionBegin;
  PetscCall(find_agg_settings(pc, &settings));
  PetscCall(LevelMaker(pc, A, *settings, descent).make(level, obstacle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
