// Which preconditioners sptc steps into, and the options that say how.
#include "pc/pcsptc.hpp"

#include "aij/resident.hpp"
#include "pc/block_jacobi.hpp"
#include "pc/dense_application.hpp"
#include "pc/gamg/settings.hpp"
#include "pc/jacobi.hpp"
#include "pc/point_blocks.hpp"
#include "pc/smoother_probe.hpp"
#include "pc/takeover.hpp"
#include "petsc/wrap.hpp"
#include "petscsptc.h"
#include "report/summary.hpp"

namespace sptc::plugin {
namespace {

constexpr PetscInt highest_degree = 64;

PetscErrorCode read_pc_options(PC pc) {
  Takeover* own = nullptr;
  bool is_on = false;
  bool fuses = true;
  Precision precision = Precision::native;
  PetscInt degree = 1;

  PetscFunctionBegin;
  PetscCall(find_takeover(pc, &own));
  if (own != nullptr)
    std::tie(is_on, fuses, precision, degree) =
        std::tie(own->is_switched_on, own->fuses, own->narrowing.asked, own->polynomial.degree);
  PetscCall(read_flag(object(pc), "-pc_sptc", &is_on));
  PetscCall(read_flag(object(pc), "-pc_sptc_fuse", &fuses));
  PetscCall(read_precision(object(pc), "-pc_sptc_precision", &precision));
  PetscCall(PetscOptionsGetInt(object(pc)->options, object(pc)->prefix, "-pc_sptc_degree", &degree,
                               nullptr));
  PetscCheck(degree >= 1 && degree <= highest_degree, PetscObjectComm(object(pc)),
             PETSC_ERR_ARG_OUTOFRANGE,
             "-pc_sptc_degree is %" PetscInt_FMT ", but must be from 1 to %" PetscInt_FMT, degree,
             highest_degree);
  if (own == nullptr && !is_on && !is_narrow(precision) && degree == 1)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(get_takeover(pc, &own));
  own->is_switched_on = is_on;
  own->fuses = fuses;
  own->narrowing = {precision};
  own->cycle.decline("");
  own->polynomial.degree = degree;
  PetscCall(own->polynomial.reset());
  PetscCall(install_takeover(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode describe_pc_options(OptionItems items, PC pc, const Takeover& own) {
  PetscFunctionBegin;
  PetscCall(describe_option(items, "-pc_sptc_precision",
                            "Its least accuracy: native, fp64, fp32, tf32, f16 or bf16",
                            name(own.narrowing.asked)));
  PetscCall(describe_option(items, "-pc_sptc_fuse", "Run the cycle on sptc's own kernels",
                            own.fuses ? "true" : "false"));
  if (!own.is_asked_for()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(describe_option(items, "-pc_sptc_type", "With -pc_type sptc: in place of its own type",
                            type_name_or(pc, "its own")));
  PetscCall(describe_option(items, "-pc_sptc_degree",
                            "With jacobi: the steps of Chebyshev's iteration",
                            std::to_string(own.polynomial.degree).c_str()));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Our part of PCSetFromOptions, which comes after that of the type.
PetscErrorCode handle_pc_options(PetscObject owner, OptionItems items, void* /*context*/) {
  PC pc = reinterpret_cast<PC>(owner);
  Takeover* own = nullptr;
  std::optional<std::string> type;

  PetscFunctionBegin;
  PetscCall(read_pc_options(pc));
  PetscCall(find_takeover(pc, &own));
  if (own == nullptr) PetscFunctionReturn(PETSC_SUCCESS);
  if (own->is_switched_on) PetscCall(find_option(owner, "-pc_sptc_type", &type));
  PetscCheck(type != PCSPTC, PetscObjectComm(owner), PETSC_ERR_ARG_WRONG,
             "-pc_sptc_type names the preconditioner that sptc is to run, which cannot be sptc");
  if (type && (owner->type_name == nullptr || type != owner->type_name)) {
    PetscCall(PCSetType(pc, type->c_str()));
    if (pc->ops->setfromoptions != nullptr) PetscCall(pc->ops->setfromoptions(pc, items));
  }
  PetscCall(own->polynomial.require_jacobi(pc));
  if (own->is_asked_for() || is_multigrid(pc)) PetscCall(describe_pc_options(items, pc, *own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_pc(Function<PC> displaced, PC pc) {
  Takeover* own = nullptr;

  PetscFunctionBegin;
  PetscCall(displaced(pc));
  const std::string_view type = type_name_or(pc, "");
  // Others may go by the name of their matrix's type.
  for (Mat A : {pc->mat, pc->pmat}) {
    if (!is_diagonal(pc)) PetscCall(bring_to_host(A));
  }
  if (type == PCJACOBI) PetscCall(install_jacobi(pc));
  if (type == PCBJACOBI) PetscCall(install_block_jacobi(pc));
  if (type == PCPBJACOBI || type == PCVPBJACOBI) PetscCall(install_point_blocks(pc));
  if (type == PCGAMG) PetscCall(follow_agg_settings(pc));
  PetscCall(install_dense_application_if_ours(pc));
  PetscCall(find_takeover(pc, &own));
  if (own != nullptr) own->cycle.decline("");
  if (own != nullptr || is_multigrid(pc) || summary_is_wanted()) PetscCall(install_takeover(pc));
  // Without a matrix, PCSetFromOptions leaves the choice of a type for later.
  if (!has_options_handler(object(pc), handle_pc_options) && pc->setfromoptionscalled > 0)
    PetscCall(read_pc_options(pc));
  PetscCall(add_options_handler(object(pc), handle_pc_options));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// It is left without a type, like a new one.
PetscErrorCode switch_on(PC pc) {
  Takeover* own = nullptr;

  PetscFunctionBegin;
  PetscCall(get_takeover(pc, &own));
  own->is_switched_on = true;
  PetscCall(PetscObjectChangeTypeName(object(pc), nullptr));
  PetscCall(add_options_handler(object(pc), handle_pc_options));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode register_pcsptc() {
  PetscFunctionBegin;
  PetscCall(PCInitializePackage());
  PetscCall((wrap_all_constructors<create_pc, PC>(PCList)));
  PetscCall(PCRegister(PCSPTC, switch_on));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin

PetscErrorCode PCSptcGetPC(PC pc, PC* inner) {
  PetscFunctionBegin;
  PetscValidHeaderSpecific(pc, PC_CLASSID, 1);
  *inner = pc;
  PetscFunctionReturn(PETSC_SUCCESS);
}
