# shellcheck shell=bash
# Sourced by examples/quickstart.sh and tests/run.sh. Sets `root` and `build`, and offers
# `install_packages` and `build_sptc`.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [ -n "${PETSC_DIR:-}${Kokkos_ROOT:-}" ]; then
  # CMake remembers its PETSc and its Kokkos, so each pair gets a folder of its own.
  build=$root/build-petsc-$(echo "${PETSC_DIR:-}/${PETSC_ARCH:-}${Kokkos_ROOT:-}" | cksum | cut -d' ' -f1)
else
  build=$root/build
fi

petsc_has() {
  [ -n "${PETSC_DIR:-}" ] && grep -qs "define PETSC_HAVE_$1 " "$PETSC_DIR/${PETSC_ARCH:-}/include/petscconf.h"
}

# Installs what the build needs, and any packages named, as far as they are missing.
install_packages() {
  local wanted=(g++ make cmake pkg-config zlib1g-dev liblzma-dev libboost-context-dev libcli11-dev "$@")
  [ -n "${PETSC_DIR:-}" ] || wanted+=(libpetsc-real-dev mpi-default-bin)
  petsc_has KOKKOS_KERNELS || [ -n "${Kokkos_ROOT:-}" ] || wanted+=(libtrilinos-kokkos-dev libtrilinos-kokkos-kernels-dev)
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed; docs/guide/install.md lists what is needed."
    return
  fi
  local package missing=() as_root=()
  for package in "${wanted[@]}"; do
    [ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing these missing packages with apt-get: ${missing[*]}"
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# build_sptc "TARGET..." [CMAKE OPTIONS]
build_sptc() {
  local targets
  read -ra targets <<<"$1"
  echo "Building in $build"
  cmake -S "$root" -B "$build" --log-level=WARNING "${@:2}" >/dev/null
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${targets[@]}"
}
