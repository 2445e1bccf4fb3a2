// PETSc lets a subclass of seqaij see every request for its arrays, through a table inside the
// matrix's data, but it does not install the header of that structure. So the few places that are
// needed are found once, by experiment on two matrices of one entry. Should that fail, every matrix
// counts as exposed, which is slower and still right.
#include "aij/host_arrays.hpp"

#include <algorithm>
#include <vector>

#include "aij/family.hpp"
#include "aij/resident.hpp"
#include "petsc/wrap.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* own_arrays_name = "sptc_own_arrays";

using ArrayAccessor = Function<Mat, PetscScalar**>;
using ReadAccessor = Function<Mat, const PetscScalar**>;
using CsrAccessor = Function<Mat, const PetscInt**, const PetscInt**, PetscScalar**, PetscMemType*>;

constexpr int word = sizeof(void*);

/// In bytes from the start of the data; zero if not found.
struct Places {
  int offsets = 0;
  int indices = 0;
  int values = 0;
  int owns_values = 0;
  std::array<int, 2> get{};
  std::array<int, 2> restore{};
  int get_csr = 0;
  int read = 0;

  bool are_known() const {
    const std::array all{offsets, indices,    values,     owns_values, get[0],
                         get[1],  restore[0], restore[1], get_csr,     read};
    return std::count(all.begin(), all.end(), 0) == 0;
  }
};

Places places;
bool places_are_known = false;

template <class T>
T& field(Mat A, int place) {
  return *reinterpret_cast<T*>(static_cast<char*>(A->data) + place);
}

int find_pointer(Mat A, const void* pointer) {
  for (int place = word; place < 40 * word; place += word) {
    if (field<const void*>(A, place) == pointer) return place;
  }
  return 0;
}

/// Puts a function into each empty place after the values in turn, until the call arrives there.
/// These calls read nothing else in that range.
template <class... Arguments>
int find_accessor(Function<Mat, Arguments...> call, Mat A, Arguments... arguments) {
  static bool arrived = false;
  const Function<Mat, Arguments...> listener = [](Mat, Arguments...) {
    arrived = true;
    return PetscErrorCode{PETSC_SUCCESS};
  };
  for (int place = places.values + word; place < places.values + 24 * word; place += word) {
    auto& entry = field<Function<Mat, Arguments...>>(A, place);
    if (entry != nullptr) continue;
    arrived = false;
    if (with_value(entry, listener, [&] { return call(A, arguments...); }) == PETSC_SUCCESS &&
        arrived)
      return place;
  }
  return 0;
}

/// The flag is the last thing before the compressed rows, the count of entries and the offsets.
int find_ownership(Mat lent, Mat owner) {
  int place = places.offsets - word - static_cast<int>(sizeof(Mat_CompressedRow)) - 1;
  for (int padding = 0; padding < word && place > 0; ++padding, --place) {
    if (field<char>(owner, place) != 0) return field<char>(lent, place) == 0 ? place : 0;
  }
  return 0;
}

PetscErrorCode find_places() {
  std::array<PetscInt, 2> offsets{0, 1};
  PetscInt index = 0;
  PetscScalar value = 1;
  PetscScalar* array = nullptr;
  Mat lent = nullptr;
  Mat owner = nullptr;

  PetscFunctionBegin;
  PetscCall(
      MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, 1, 1, offsets.data(), &index, &value, &lent));
  PetscCall(MatDuplicate(lent, MAT_COPY_VALUES, &owner));
  places.offsets = find_pointer(lent, offsets.data());
  places.indices = find_pointer(lent, &index);
  places.values = find_pointer(lent, &value);
  places.owns_values = find_ownership(lent, owner);
  if (places.values != 0) {
    places.get = {find_accessor(MatSeqAIJGetArray, lent, &array),
                  find_accessor(MatSeqAIJGetArrayWrite, lent, &array)};
    places.restore = {find_accessor(MatSeqAIJRestoreArray, lent, &array),
                      find_accessor(MatSeqAIJRestoreArrayWrite, lent, &array)};
    places.read =
        find_accessor(MatSeqAIJGetArrayRead, lent, const_cast<const PetscScalar**>(&array));
    places.get_csr =
        find_accessor<const PetscInt**, const PetscInt**, PetscScalar**, PetscMemType*>(
            MatSeqAIJGetCSRAndMemType, lent, nullptr, nullptr, &array, nullptr);
  }
  places_are_known = places.are_known();
  PetscCall(MatDestroy(&owner));
  PetscCall(MatDestroy(&lent));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// The data of the matrices whose values have been got and not restored. MatSetValues gets them in
/// every call, and programs call that from several threads. So the first few are kept apart, where
/// no constructor has to be checked for; null marks a free place.
thread_local std::array<const void*, 3> first_loans{};
thread_local std::vector<const void*> further_loans;

bool replace_first_loan(const void* old_data, const void* new_data) {
  for (const void*& loan : first_loans) {
    if (loan != old_data) continue;
    loan = new_data;
    return true;
  }
  return false;
}

/// One of them, if there are any.
void end_loan(const void* data) {
  if (replace_first_loan(data, nullptr)) return;
  const auto loan = std::find(further_loans.begin(), further_loans.end(), data);
  if (loan != further_loans.end()) further_loans.erase(loan);
}

bool is_on_loan(const void* data) {
  return std::count(first_loans.begin(), first_loans.end(), data) > 0 ||
         std::count(further_loans.begin(), further_loans.end(), data) > 0;
}

/// A resident matrix has none until it is asked.
template <class Scalar>
PetscErrorCode show_values(Mat A, Scalar** values) {
  const PetscErrorCode status =
      field<Scalar*>(A, places.values) == nullptr ? bring_to_host(A) : PETSC_SUCCESS;
  *values = field<Scalar*>(A, places.values);
  return status;
}

PetscErrorCode lend_values(Mat A, PetscScalar** values) {
  const PetscErrorCode status = show_values(A, values);
  if (!replace_first_loan(nullptr, A->data)) further_loans.push_back(A->data);
  return status;
}

PetscErrorCode take_values_back(Mat A, PetscScalar** values) {
  *values = nullptr;
  end_loan(A->data);
  return PETSC_SUCCESS;
}

/// PETSc raises the state only when the values are got for writing, and products may lie between.
PetscErrorCode take_written_values_back(Mat A, PetscScalar** values) {
  ++object(A)->state;
  return take_values_back(A, values);
}

/// These pointers are never given back. It leaves the table, and its absence is the mark.
PetscErrorCode show_csr(Mat A, const PetscInt** offsets, const PetscInt** indices,
                        PetscScalar** values, PetscMemType* memory) {
  auto& entry = field<CsrAccessor>(A, places.get_csr);

  PetscFunctionBegin;
  PetscCall(bring_to_host(A));
  entry = nullptr;
  PetscCall(MatSeqAIJGetCSRAndMemType(A, offsets, indices, values, memory));
  if (values == nullptr) entry = show_csr;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode watch_host_arrays(Mat block, bool none_are_out) {
  static bool searched = false;

  PetscFunctionBegin;
  if (!std::exchange(searched, true)) PetscCall(without_options(find_places));
  if (places_are_known && field<ArrayAccessor>(block, places.get[0]) == nullptr) {
    for (const int place : places.get) field<ArrayAccessor>(block, place) = lend_values;
    field<ReadAccessor>(block, places.read) = show_values;
    field<ArrayAccessor>(block, places.restore[0]) = take_values_back;
    field<ArrayAccessor>(block, places.restore[1]) = take_written_values_back;
    field<CsrAccessor>(block, places.get_csr) = none_are_out ? show_csr : nullptr;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void forget_loans(Mat block) {
  while (block->data != nullptr && is_on_loan(block->data)) end_loan(block->data);
}

bool is_exposed(Mat block) {
  if (family_of(block)->is_guest) return false;
  if (!places_are_known || field<CsrAccessor>(block, places.get_csr) != show_csr) return true;
  const bool is_lent = field<const void*>(block, places.values) != nullptr &&
                       field<char>(block, places.owns_values) == 0;
  PetscObject mark = nullptr;
  if (is_lent) static_cast<void>(PetscObjectQuery(object(block), own_arrays_name, &mark));
  return (is_lent && mark == nullptr) || is_on_loan(block->data);
}

PetscErrorCode mark_arrays_as_own(Mat block) {
  return keep(object(block), own_arrays_name, new bool);
}

PetscErrorCode host_arrays(Mat block, HostArrays* arrays) {
  const PetscInt* indices = nullptr;
  const auto get = [&] {
    return MatSeqAIJGetCSRAndMemType(block, &arrays->offsets, &indices, &arrays->values, nullptr);
  };

  PetscFunctionBegin;
  PetscCall(places_are_known ? with_value(field<CsrAccessor>(block, places.get_csr), nullptr, get)
                             : get());
  arrays->indices = const_cast<PetscInt*>(indices);
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool find_watched_arrays(Mat block, HostArrays* arrays) {
  if (!places_are_known || field<ArrayAccessor>(block, places.get[0]) != lend_values) return false;
  *arrays = {field<PetscInt*>(block, places.offsets), field<PetscInt*>(block, places.indices),
             field<PetscScalar*>(block, places.values)};
  return arrays->values != nullptr;
}

PetscErrorCode host_csr(Mat block, detail::Csr* csr) {
  HostArrays arrays;

  PetscFunctionBegin;
  PetscCall(host_arrays(block, &arrays));
  PetscCall(describe_csr(block, arrays.offsets, arrays.indices, arrays.values, csr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
