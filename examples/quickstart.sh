#!/usr/bin/env bash
# Builds sptc, then runs one PETSc program with aij and again with aijsptc.
set -euo pipefail
if [ "${1:-}" = -h ] || [ "${1:-}" = --help ]; then
  echo "usage: $0 [FILE.mtx] [PETSC OPTIONS]"
  echo "Without a file, it solves a 3-D Poisson problem. PETSC_DIR and PETSC_ARCH choose the PETSc."
  echo "For a GPU, Kokkos_ROOT names Kokkos and Kokkos Kernels with CUDA, unless PETSc has its own."
  exit
fi
# shellcheck source=cmake/set_up.sh
source "$(dirname "$0")/../cmake/set_up.sh"

problem=()
if [ $# -gt 0 ] && [[ $1 != -* ]]; then
  [ -r "$1" ] || { echo "$1: cannot open it: there is no such readable file" >&2 && exit 1; }
  problem=(-f "$1")
  shift
fi
# shellcheck disable=SC2119  # the build needs nothing more
install_packages
build_sptc "sptc_petsc sptc-solve"

solve() {
  printf '\n== -mat_type %s\n' "$1"
  "$build/bin/sptc-solve" "${problem[@]}" -mat_type "$@"
}

stock=
has_gpu=
if [[ $(ldd "$build/lib/libsptc.so") == *libcudart* ]]; then
  has_gpu=yes
  [ ${#problem[@]} -gt 0 ] || problem=(-n 96)
fi
if petsc_has CUDA && [ -n "$has_gpu" ]; then
  stock=aijcusparse
  ! petsc_has KOKKOS_KERNELS || stock=aijkokkos
  problem+=(-use_gpu_aware_mpi 0)
fi
solve aij "$@"
if [ -n "$stock" ]; then solve "$stock" "$@"; fi
solve aijsptc -dll_append "$build/lib/libsptc_petsc.so" -report ::ascii_info "$@"
if [ -z "$has_gpu" ] && [[ $* != *-mat_sptc_method* ]]; then
  printf '\nWithout a GPU, aijsptc gains only where rows repeat. Add -mat_sptc_method strips to run\n'
  printf 'the tensor-core kernel in the emulator, or set Kokkos_ROOT to a Kokkos with CUDA.\n'
fi
