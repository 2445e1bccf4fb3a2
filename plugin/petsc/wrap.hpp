// Puts a function of ours around whichever one stands in an entry of PETSc's function tables.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "petsc/objects.hpp"

namespace sptc::plugin {

template <class... Arguments>
using Function = PetscErrorCode (*)(Arguments...);

/// PETSc copies entries from one object to another, so the displaced function cannot be kept with
/// the object. Instead each one gets its own copy of the wrapper, from a fixed stock.
template <auto Body, std::size_t Stock, class... Arguments>
class Wrappers {
 public:
  using Entry = Function<Arguments...>;

  /// Null and our own wrappers come back as they are.
  static PetscErrorCode wrap(Entry& entry) {
    constexpr auto wrappers = make(std::make_index_sequence<Stock>());

    PetscFunctionBegin;
    if (entry == nullptr) PetscFunctionReturn(PETSC_SUCCESS);
    for (std::size_t i = 0; i < Stock; ++i) {
      if (displaced_[i] == nullptr) displaced_[i] = entry;
      if (entry != displaced_[i] && entry != wrappers[i]) continue;
      entry = wrappers[i];
      PetscFunctionReturn(PETSC_SUCCESS);
    }
    SETERRQ(PETSC_COMM_SELF, PETSC_ERR_SUP, "sptc can wrap at most %zu functions of one kind",
            Stock);
  }

  static bool include(Entry entry) {
    constexpr auto wrappers = make(std::make_index_sequence<Stock>());
    return std::find(wrappers.begin(), wrappers.end(), entry) != wrappers.end();
  }

 private:
  template <std::size_t I>
  static PetscErrorCode call(Arguments... arguments) {
    return Body(displaced_[I], arguments...);
  }

  template <std::size_t... I>
  static constexpr std::array<Entry, Stock> make(std::index_sequence<I...> /*numbers*/) {
    return {call<I>...};
  }

  static inline std::array<Entry, Stock> displaced_{};
};

/// Calls of `entry` become `Body(displaced function, arguments...)`.
template <auto Body, std::size_t Stock = 48, class... Arguments>
PetscErrorCode wrap(Function<Arguments...>& entry) {
  return Wrappers<Body, Stock, Arguments...>::wrap(entry);
}

/// After a call that may have filled in the entry. If it has not, another wrapper may be around
/// ours.
template <auto Body, std::size_t Stock, class... Arguments>
PetscErrorCode wrap_if_changed(Function<Arguments...>& entry, Function<Arguments...> before) {
  return entry != before ? wrap<Body, Stock>(entry) : PETSC_SUCCESS;
}

template <class... Arguments>
PetscErrorCode do_nothing(Arguments... /*arguments*/) {
  return PETSC_SUCCESS;
}

/// For an entry that may be empty, if that means the same to PETSc as one that does nothing.
template <auto Body, std::size_t Stock, class... Arguments>
PetscErrorCode wrap_or_add(Function<Arguments...>& entry) {
  if (entry == nullptr) entry = do_nothing<Arguments...>;
  return wrap<Body, Stock>(entry);
}

/// To wrap a reset or a destruction, which then also removes what the object keeps under that name.
template <const char* Name, class Object>
PetscErrorCode drop_kept(Function<Object> displaced, Object owner) {
  const PetscErrorCode status = PetscObjectCompose(object(owner), Name, nullptr);
  return status != PETSC_SUCCESS ? status : displaced(owner);
}

template <auto Body, std::size_t Stock, class... Arguments>
bool is_wrapped(Function<Arguments...> entry) {
  return Wrappers<Body, Stock, Arguments...>::include(entry);
}

/// The same as `wrap` for a function that an object keeps under a name, if it has one.
template <auto Body, class Object, class... Arguments>
PetscErrorCode wrap_method(Object owner, const std::string& name) {
  Function<Object, Arguments...> method = nullptr;

  PetscFunctionBegin;
  PetscCall(PetscObjectQueryFunction(object(owner), name.c_str(), &method));
  PetscCall((wrap<Body, 8>(method)));
  PetscCall(PetscObjectComposeFunction(object(owner), name.c_str(), method));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// From now on, objects of this type are made by `Body(displaced constructor, object)`. Does
/// nothing if PETSc has no such type.
template <auto Body, class Object, std::size_t Stock = 8>
PetscErrorCode wrap_constructor(PetscFunctionList& types, const char* type) {
  Function<Object> create = nullptr;

  PetscFunctionBegin;
  PetscCall(PetscFunctionListFind(types, type, &create));
  if (create == nullptr) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall((wrap<Body, Stock>(create)));
  PetscCall(PetscFunctionListAdd(&types, type, create));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// More than PETSc has Krylov methods, or preconditioners.
constexpr std::size_t most_types = 96;

/// The same for all the types that are registered by now.
template <auto Body, class Object>
PetscErrorCode wrap_all_constructors(PetscFunctionList& types) {
  const char** listed = nullptr;
  int count = 0;

  PetscFunctionBegin;
  PetscCall(PetscFunctionListGet(types, &listed, &count));
  // Some versions count a null at the end.
  const std::vector<std::string> names(listed, std::find(listed, listed + count, nullptr));
  PetscCall(PetscFree(listed));
  for (const std::string& type : names)
    PetscCall((wrap_constructor<Body, Object, most_types>(types, type.c_str())));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
