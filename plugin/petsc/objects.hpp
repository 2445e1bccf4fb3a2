// Keeps C++ data on PETSc's objects, and turns C++ errors into its own.
#pragma once

#include <exception>
#include <stdexcept>
#include <utility>

#include "petsc/versions.hpp"

namespace sptc::plugin {

template <class Object>
PetscObject object(Object petsc_object) {
  return reinterpret_cast<PetscObject>(petsc_object);
}

template <class Object>
const char* type_name_or(Object petsc_object, const char* if_unset) {
  const char* type = object(petsc_object)->type_name;
  return type != nullptr ? type : if_unset;
}

/// Gives an object something to keep under a name, and to delete in the end. Null removes it.
template <class T>
PetscErrorCode keep(PetscObject owner, const char* name, T* held) {
  PetscContainer container = nullptr;

  PetscFunctionBegin;
  if (held == nullptr) {
    PetscCall(PetscObjectCompose(owner, name, nullptr));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
  PetscCall(PetscContainerSetPointer(container, held));
#if PETSC_VERSION_GE(3, 23, 0)
  PetscCall(PetscContainerSetCtxDestroy(container, [](auto* address) {
    delete *reinterpret_cast<T**>(address);
    return PetscErrorCode{PETSC_SUCCESS};
  }));
#else
  PetscCall(PetscContainerSetUserDestroy(container, [](void* pointer) {
    delete static_cast<T*>(pointer);
    return PetscErrorCode{PETSC_SUCCESS};
  }));
#endif
  PetscCall(PetscObjectCompose(owner, name, object(container)));
  PetscCall(PetscContainerDestroy(&container));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Gives null if the object keeps nothing under that name.
template <class T>
PetscErrorCode find_kept(PetscObject owner, const char* name, T** held) {
  PetscObject container = nullptr;
  void* pointer = nullptr;

  PetscFunctionBegin;
  PetscCall(PetscObjectQuery(owner, name, &container));
  if (container != nullptr)
    PetscCall(PetscContainerGetPointer(reinterpret_cast<PetscContainer>(container), &pointer));
  *held = static_cast<T*>(pointer);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// The same, but it makes one if there is none.
template <class T>
PetscErrorCode get_kept(PetscObject owner, const char* name, T** held) {
  PetscFunctionBegin;
  PetscCall(find_kept(owner, name, held));
  if (*held == nullptr) PetscCall(keep(owner, name, *held = new T));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Runs C++ code, and turns what it throws into a PETSc error.
template <class Body>
PetscErrorCode guarded(const Body& body) {
  PetscFunctionBegin;
  try {
    body();
  } catch (const std::invalid_argument& error) {
    SETERRQ(PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "%s", error.what());
  } catch (const std::exception& error) {
    SETERRQ(PETSC_COMM_SELF, PETSC_ERR_LIB, "%s", error.what());
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Gives a variable, such as an entry of a function table, another value while the body runs.
template <class T, class Value, class Body>
PetscErrorCode with_value(T& variable, Value value, const Body& body) {
  const T before = std::exchange(variable, value);
  const PetscErrorCode status = body();
  variable = before;
  return status;
}

}  // namespace sptc::plugin
