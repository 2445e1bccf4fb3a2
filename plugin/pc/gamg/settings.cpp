#include "pc/gamg/settings.hpp"

#include <array>

#include "petsc/options.hpp"
#include "petsc/wrap.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* settings_name = "sptc_agg_settings";

/// The beginnings of those options after -pc_gamg_ that sptc implements, that act elsewhere, or
/// that are judged by what they have set.
constexpr std::array known_options{"agg_nsmooths",
                                   "aggressive_",
                                   "asm_",
                                   "coarse_",
                                   "cpu_pin_coarse_grids",
                                   "eigenvalues",
                                   "esteig_",
                                   "graph_symmetrize",
                                   "injection_index",
                                   "low_memory_threshold_filter",
                                   "mis_k_minimum_degree_ordering",
                                   "parallel_coarse_grid_solver",
                                   "process_eq_limit",
                                   "prolongator_filter",
                                   "rank_reduction_factors",
                                   "recompute_esteig",
                                   "repartition",
                                   "reuse_interpolation",
                                   "square_graph",
                                   "threshold",
                                   "type",
                                   "use_"};

bool begins_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

template <auto Member, class Value>
PetscErrorCode note_setting(Function<PC, Value> displaced, PC pc, Value value) {
  AggSettings* settings = nullptr;

  PetscFunctionBegin;
  PetscCall(displaced(pc, value));
  PetscCall(find_agg_settings(pc, &settings));
  if (settings != nullptr) settings->*Member = value;
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <auto Member>
PetscErrorCode follow_call(PC pc, const char* name) {
  using Value = std::decay_t<decltype(AggSettings().*Member)>;
  return wrap_method<note_setting<Member, Value>, PC, Value>(pc, name);
}

PetscErrorCode read_agg_options(Function<PC, OptionItems> displaced, PC pc, OptionItems items) {
  AggSettings* own = nullptr;
  PetscBool has_levels = PETSC_FALSE;
  PetscBool has_squares = PETSC_FALSE;
  PetscBool has_old_name = PETSC_FALSE;
  PetscInt old_levels = 0;
  const auto count = [&](const char* name, PetscInt* value, PetscBool* is_set = nullptr) {
    return PetscOptionsGetInt(object(pc)->options, object(pc)->prefix, name, value, is_set);
  };
  const auto flag = [&](const char* name, PetscBool* value, PetscBool* is_set = nullptr) {
    return PetscOptionsGetBool(object(pc)->options, object(pc)->prefix, name, value, is_set);
  };

  PetscFunctionBegin;
  PetscCall(displaced(pc, items));
  PetscCall(find_agg_settings(pc, &own));
  if (own == nullptr) PetscFunctionReturn(PETSC_SUCCESS);
  if (PETSC_VERSION_LT(3, 19, 0)) own->aggressive_levels = 1;
  PetscCall(count("-pc_gamg_agg_nsmooths", &own->smoothing_steps));
  PetscCall(count("-pc_gamg_aggressive_coarsening", &own->aggressive_levels, &has_levels));
  if (has_levels == PETSC_FALSE)
    PetscCall(count("-pc_gamg_square_graph", &old_levels, &has_old_name));
  if (PETSC_VERSION_GE(3, 20, 0)) {
    PetscCall(flag("-pc_gamg_aggressive_square_graph", &own->squares, &has_squares));
    PetscCall(flag("-pc_gamg_mis_k_minimum_degree_ordering", &own->least_degree_first));
    PetscCall(count("-pc_gamg_aggressive_mis_k", &own->aggressive_passes));
  }
  if (PETSC_VERSION_GE(3, 22, 0)) PetscCall(flag("-pc_gamg_graph_symmetrize", &own->symmetrizes));
  if (has_old_name == PETSC_TRUE && has_squares == PETSC_FALSE) {
    own->aggressive_levels = old_levels;
    if (PETSC_VERSION_GE(3, 20, 0)) own->squares = PETSC_TRUE;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode start_settings(PC pc) {
  const bool is_agg = std::string_view(gamg_of(pc).gamg_type_name) == PCGAMGAGG;

  PetscFunctionBegin;
  PetscCall(keep(object(pc), settings_name, is_agg ? new AggSettings : nullptr));
  if (!is_agg) PetscFunctionReturn(PETSC_SUCCESS);
  for (const PetscErrorCode status :
       {follow_call<&AggSettings::smoothing_steps>(pc, "PCGAMGSetNSmooths_C"),
        follow_call<&AggSettings::aggressive_levels>(pc, "PCGAMGSetAggressiveLevels_C"),
        follow_call<&AggSettings::aggressive_passes>(pc, "PCGAMGMISkSetAggressive_C"),
        follow_call<&AggSettings::squares>(pc, "PCGAMGSetAggressiveSquareGraph_C"),
        follow_call<&AggSettings::least_degree_first>(pc, "PCGAMGMISkSetMinDegreeOrdering_C"),
        follow_call<&AggSettings::symmetrizes>(pc, "PCGAMGSetGraphSymmetrize_C"),
        wrap<read_agg_options, 2>(gamg_of(pc).ops->setfromoptions)})
    PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode set_gamg_type(Function<PC, PCGAMGType> displaced, PC pc, PCGAMGType type) {
  const PetscErrorCode status = displaced(pc, type);
  return status != PETSC_SUCCESS ? status : start_settings(pc);
}

/// A later PETSc may have options that sptc has never heard of.
PetscErrorCode find_unknown_option(PC pc, std::string* obstacle) {
  const std::string prefix =
      std::string("-") + (object(pc)->prefix != nullptr ? object(pc)->prefix : "");
  const std::string own = prefix + "pc_gamg_";
  OptionList options;

  PetscFunctionBegin;
  PetscCall(list_options(&options, object(pc)->options));
  for (const auto& option : options) {
    const std::string& name = option.first;
    const auto is_it = [&](const char* known) { return begins_with(name, own + known); };
    if ((begins_with(name, own) &&
         std::none_of(known_options.begin(), known_options.end(), is_it)) ||
        begins_with(name, prefix + "mat_coarsen_") || ends_with(name, "graph_view") ||
        ends_with(name, "aggregation_view"))
      *obstacle = "sptc does not implement " + name;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode follow_agg_settings(PC pc) {
  PetscFunctionBegin;
  PetscCall((wrap_method<set_gamg_type, PC, PCGAMGType>(pc, "PCGAMGSetType_C")));
  PetscCall(start_settings(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode find_agg_settings(PC pc, AggSettings** settings) {
  return find_kept(object(pc), settings_name, settings);
}

PetscErrorCode find_unserved_setting(PC pc, std::string* obstacle) {
  const PC_GAMG& gamg = gamg_of(pc);
  AggSettings* own = nullptr;
  const auto refuse_if = [&](bool is_set, const std::string& setting) {
    if (is_set) *obstacle = "sptc does not implement " + setting;
  };
  const auto any_level = [](const auto& values, auto test) {
    return std::any_of(std::begin(values), std::end(values), test);
  };

  PetscFunctionBegin;
  PetscCall(find_unknown_option(pc, obstacle));
  PetscCall(find_agg_settings(pc, &own));
  refuse_if(own == nullptr, std::string("-pc_gamg_type ") + gamg.gamg_type_name);
  refuse_if(own != nullptr && (own->aggressive_passes < 1 || own->aggressive_passes > 4),
            "this -pc_gamg_aggressive_mis_k");
  refuse_if(gamg.use_aggs_in_asm == PETSC_TRUE, "-pc_gamg_asm_use_agg");
  refuse_if(any_level(gamg.threshold, [](PetscReal t) { return t > 0.99; }),
            "a threshold that would drop the diagonal");
  if (pc->pmat->rmap->size > 1) {
    refuse_if(gamg.repart == PETSC_TRUE, "-pc_gamg_repartition");
    refuse_if(any_level(gamg.level_reduction_factors, [](PetscInt factor) { return factor >= 0; }),
              "-pc_gamg_rank_reduction_factors");
  }
#if PETSC_VERSION_GE(3, 21, 0)
  refuse_if(gamg.asm_hem_aggs != 0, "-pc_gamg_asm_hem_aggs");
  refuse_if(gamg.injection_index_size > 0, "-pc_gamg_injection_index");
#endif
#if PETSC_VERSION_GE(3, 26, 0)
  refuse_if(gamg.prolongator_filter > 0, "-pc_gamg_prolongator_filter");
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
