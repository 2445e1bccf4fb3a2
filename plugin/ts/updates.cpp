#include "ts/updates.hpp"

#include <tuple>

#include "vec/arrays.hpp"
#include "vec/deferral.hpp"

namespace sptc::plugin {
namespace {

/// The program's functions that a step may call. While PETSc's code runs, ours stand in their
/// places, since the program can reach a vector's values by ways that sptc does not see.
class Callbacks {
 public:
  Callbacks(TS ts, bool is_on_trial) : ts_(ts), is_on_trial_(is_on_trial) {}

  /// Those of the innermost step that is running.
  static inline Callbacks* current = nullptr;

  PetscErrorCode intercept() {
    DM dm = nullptr;
    TSAdapt adapt = nullptr;

    PetscFunctionBegin;
    PetscCall(TSGetDM(ts_, &dm));
    PetscCall(DMGetDMTS(dm, &problem_));
    PetscCall(TSGetAdapt(ts_, &adapt));
    const bool adapts = std::string_view(type_name_or(adapt, "")) != TSADAPTNONE;
    displaced_ = places();
    stand_in(std::make_index_sequence<std::tuple_size_v<Functions>>());
    // That one looks at no vector, so updates may wait across it.
    if (!adapts) adapt->ops->choose = std::get<decltype(adapt->ops->choose)>(displaced_);
    is_intercepting_ = true;
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  void restore() {
    if (std::exchange(is_intercepting_, false)) places() = displaced_;
  }

 private:
  template <template <class> class Form>
  using List =
      std::tuple<Form<decltype(_DMTSOps::rhsfunction)>, Form<decltype(_p_TS::prestage)>,
                 Form<decltype(_p_TS::poststage)>, Form<decltype(_p_TS::functiondomainerror)>,
                 Form<decltype(_p_TSAdapt::checkstage)>, Form<decltype(_TSAdaptOps::choose)>>;
  using Functions = List<std::decay_t>;

  List<std::add_lvalue_reference_t> places() const {
    return std::tie(problem_->ops->rhsfunction, ts_->prestage, ts_->poststage,
                    ts_->functiondomainerror, ts_->adapt->checkstage, ts_->adapt->ops->choose);
  }

  /// This is how the step's private vectors become known.
  template <class Argument>
  static PetscErrorCode enlist([[maybe_unused]] Argument argument) {
    if constexpr (std::is_same_v<Argument, Vec>) return install_vector_updates(argument);
    return PETSC_SUCCESS;
  }

  /// After the right-hand side, with its arguments.
  PetscErrorCode end_trial(TS /*ts*/, PetscReal /*time*/, Vec u, Vec slope, void* /*context*/) {
    bool stays = true;

    PetscFunctionBegin;
    if (std::exchange(is_on_trial_, false)) PetscCall(is_on_gpu(slope, &stays));
    for (Vec v : {u, ts_->vec_sol}) {
      if (!stays) PetscCall(with_array(false, v, Access::read, do_nothing<PetscScalar*>));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  /// The function finds the time stepper as the program left it, and may change that.
  template <std::size_t Number, class... Arguments>
  static PetscErrorCode call(Arguments... arguments) {
    Callbacks& own = *current;

    PetscFunctionBegin;
    own.restore();
    for (const PetscErrorCode status : {enlist(arguments)...}) PetscCall(status);
    PetscCall(with_deferral(Deferral::on_gpu,
                            [&] { return std::get<Number>(own.displaced_)(arguments...); }));
    if constexpr (Number == 0) PetscCall(own.end_trial(arguments...));
    PetscCall(own.intercept());
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  template <std::size_t Number, class... Arguments>
  static void replace(Function<Arguments...>& place) {
    if (place != nullptr) place = call<Number, Arguments...>;
  }

  template <std::size_t... Number>
  void stand_in(std::index_sequence<Number...> /*numbers*/) const {
    (replace<Number>(std::get<Number>(places())), ...);
  }

  TS ts_;
  bool is_on_trial_;
  DMTS problem_ = nullptr;
  Functions displaced_{};
  bool is_intercepting_ = false;
};

}  // namespace

PetscErrorCode step_with_fused_updates(Function<TS> stock_step, TS ts, bool is_on_trial) {
  Callbacks callbacks(ts, is_on_trial);

  PetscFunctionBegin;
  PetscCall(install_vector_updates(ts->vec_sol));
  PetscCall(callbacks.intercept());
  const PetscErrorCode status = with_value(Callbacks::current, &callbacks, [&] {
    return with_deferral(Deferral::anywhere, [&] { return stock_step(ts); });
  });
  callbacks.restore();
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
