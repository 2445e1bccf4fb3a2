#!/usr/bin/env bash
# Builds users' PETSc programs outside the project, and runs them with the plugin.
# shellcheck source=tests/script_support.sh
source "$(dirname "$0")/script_support.sh"

petsc=$(setting PETSC_PREFIX)
export PKG_CONFIG_PATH=$petsc/lib/pkgconfig:${PKG_CONFIG_PATH:-}
[ -z "$(setting PETSC_DIR)" ] || PKG_CONFIG_PATH=$(setting PETSC_DIR)/$(setting PETSC_ARCH)/lib/pkgconfig:$PKG_CONFIG_PATH
cc=$(setting MPI_C_COMPILER) cc=${cc:-cc}
read -ra c_flags <<<"$(setting CMAKE_C_FLAGS)"
plugin=(-dll_append "$build/lib/libsptc_petsc.so")
ours=(-use_gpu_aware_mpi 0 -mat_type aijsptc -mat_sptc_method strips -pc_type sptc -pc_sptc_type jacobi -sptc_summary)

# compile COMPILER SOURCE PACKAGE [FLAGS...], to ./solve
compile() {
  local flags
  read -ra flags < <(pkg-config --cflags --libs "$3")
  "$1" "$2" -o solve "${@:4}" "${flags[@]}" -Wl,-rpath,"$(pkg-config --variable=libdir "$3")"
}

compile_c() { compile "$cc" "$source/tests/outside/solve.c" "${1:-PETSc}" "${c_flags[@]}" "${@:2}"; }

# solves COMMAND...
solves() {
  must_pass "${launcher[@]}" "$@" "${ours[@]}"
  expect 'the sum is 12.00'
  if grep -qs 'define PETSC_USE_COMPLEX' "$(pkg-config --variable=includedir PETSc)/petscconf.h"; then
    expect 'products +PETSc .* real scalars'
  else
    expect 'products +sptc .* strips in'
  fi
}

c() {
  compile_c
  solves ./solve "${plugin[@]}"
  must_pass "${launcher[@]}" ./solve "${plugin[@]}" -use_gpu_aware_mpi 0 -sptc_all -mat_sptc_method sliced -sptc_summary
  expect 'products +(sptc .* sliced in|PETSc .* real scalars)'
}

started_twice() {
  compile_c PETSc -DSTARTS_TWICE
  solves ./solve "${plugin[@]}"
  [ "$(grep -c 'the sum is 12.00' out)" = 2 ] || { cat out && exit 1; }
  [ "$(grep -c '^sptc summary' out)" = 2 ] || { cat out && exit 1; }
}

fortran() {
  local compiler
  compiler=$(pkg-config --variable=fcompiler PETSc)
  printf 'program p\nuse petscksp\nend\n' >empty.F90
  compile "${compiler:-false}" empty.F90 PETSc >out 2>&1 || skip "no Fortran compiler reads this PETSc's modules"
  ! is_sanitized || skip "the plugin needs a program with the same sanitizer"
  compile "$compiler" "$source/tests/languages/solve.F90" PETSc -ffree-line-length-none
  solves ./solve "${plugin[@]}"
}

petsc4py() {
  local python=$petsc/bin/python
  [ -x "$python" ] || python=/usr/bin/python3
  export PYTHONPATH=$petsc/lib/python3/dist-packages:$petsc/lib PETSC_DIR=$petsc
  "$python" -c 'import petsc4py, sys; sys.exit(not petsc4py.__file__.startswith(sys.argv[1]))' "$petsc" 2>out ||
    skip "this PETSc has no petsc4py"
  # Python itself is neither sanitized nor free of leaks.
  ! is_sanitized || launcher+=(env LD_PRELOAD="$(cc -print-file-name=libasan.so) libstdc++.so.6" ASAN_OPTIONS=detect_leaks=0)
  solves "$python" "$source/tests/languages/solve.py" "${plugin[@]}"
  # That would take any matrix.
  ours+=(-pc_type jacobi)
  solves "$python" "$source/tests/languages/solve.py" "${plugin[@]}" -from_csr -sptc_device emulated
}

help_and_log() {
  compile_c
  must_pass ./solve "${plugin[@]}" "${ours[@]}" -help
  local option
  for option in sptc_{all,device,solvers,summary} mat_sptc_{method,spmm_method,precision,reorder,check} pc_sptc_{type,precision,degree}; do
    expect "^ *-${option}[: ]"
  done
  if grep -E -- '-(sptc_assembled|sptc_recognised)_|aij[+]sptc_' out; then exit 1; fi
  must_pass ./solve "${plugin[@]}" "${ours[@]}" -pc_sptc_degree 3 -log_view
  expect '^SptcSetUp +1 '
  expect '^SptcMult +[0-9]+ +[0-9.]+ +[0-9.e+-]+ +[0-9.]+ +[1-9]\.[0-9]+e\+0[1-9]'
  expect '^SptcCycle +[0-9]+ '
}

need_gpu() { nvidia-smi -L >out 2>&1 || skip "there is no GPU"; }

gpu_time() {
  need_gpu
  compile_c
  must_pass ./solve "${plugin[@]}" "${ours[@]}" -sptc_solvers never -pc_type none -ksp_type richardson -ksp_richardson_scale 0.1 \
    -ksp_max_it 3000 -ksp_rtol 0 -log_view -log_view_gpu_time
  # The last columns are the GPU's rate, four for copies, and the GPU's share of the flops.
  expect '^SptcMult .* [1-9][0-9]*( +[0-9]+ +[0-9.e+-]+){2} +100$'
}

error_on_one_rank() {
  compile_c
  local good=(./solve "${plugin[@]}" -use_gpu_aware_mpi 0 -mat_type aijsptc) status=0
  timeout 60 "${launcher[@]}" "${good[@]}" : "${launcher[@]:1:2}" "${good[@]}" >out 2>&1 || status=$?
  [ $status = 0 ] || { cat out && exit 1; }
  timeout 60 "${launcher[@]}" "${good[@]}" : "${launcher[@]:1:2}" "${good[@]}" -mat_sptc_method fast >out 2>&1 || status=$?
  if [ $status = 0 ] || [ $status = 124 ]; then echo "the status is $status" && cat out && exit 1; fi
  expect "'fast'; the valid values are"
}

another_petsc() {
  local other tried=0
  [[ $petsc == /usr/* ]] || skip "the libraries that this PETSc needs may clash with the system's"
  for other in /usr/lib/petscdir/petsc*/*/lib/pkgconfig/PETSc*.pc; do
    if [ ! -f "$other" ] || [ "$(pkg-config --variable=prefix "$other")" -ef "$petsc" ]; then continue; fi
    cc=/usr/bin/mpicc compile_c "$other"
    must_fail ./solve "${plugin[@]}"
    expect "built for PETSc 3\.[0-9]+ \(.*\) in /"
    expect "runs PETSc 3\.[0-9]+ \(.*\) from $(pkg-config --variable=libdir "$other")/"
    tried=1
  done
  [ $tried = 1 ] || skip "the system has no other PETSc"
}

# links_with PREFIX: through CMake, alone and beside the project's own PETSc, and through pkg-config.
links_with() {
  local options=(-DCMAKE_PREFIX_PATH="$1" -DCMAKE_C_FLAGS="${c_flags[*]}")
  must_pass env -u PKG_CONFIG_PATH cmake -S "$source/tests/outside" -B user "${options[@]}"
  must_pass cmake --build user
  solves user/solve
  rm -r user
  cp -r "$source/tests/outside" user
  cat >>user/CMakeLists.txt <<'END'
find_package(PkgConfig REQUIRED)
pkg_check_modules(PETSC REQUIRED IMPORTED_TARGET PETSc)
find_package(sptc 0.2 REQUIRED COMPONENTS petsc)
target_link_libraries(solve PRIVATE PkgConfig::PETSC)
END
  must_pass cmake -S user -B user/build "${options[@]}" -DCMAKE_C_COMPILER="$cc"
  must_pass cmake --build user/build
  solves user/build/solve
  PKG_CONFIG_PATH=$(echo "$1"/lib*/pkgconfig):$PKG_CONFIG_PATH
  compile_c sptc -DLINKS_SPTC -Wl,-rpath,"$(pkg-config --variable=libdir PETSc)"
  solves ./solve
  compile_c
  solves ./solve -dll_append "$(pkg-config --variable=plugin sptc)"
  rm -r user
}

linked() {
  must_pass cmake --install "$build" --prefix "$scratch/first"
  mv first moved
  links_with "$scratch/moved"
}

# install_from FOLDER PREFIX [CMAKE OPTIONS]; quickly, with the dependencies of the build.
install_from() {
  local name options=(-DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=16)
  for name in PETSC_DIR PETSC_ARCH Kokkos_DIR KokkosKernels_DIR CMAKE_CXX_COMPILER CMAKE_CXX_STANDARD; do
    options+=("-D$name=$(setting $name)")
  done
  ! command -v ccache >/dev/null || options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
  must_pass cmake -S "$1" -B made "${options[@]}" -DSPTC_BUILD_EXAMPLES=OFF -DCMAKE_INSTALL_PREFIX="$2" "${@:3}"
  must_pass cmake --build made --parallel 2 --target install
  rm -rf made "$1"
}

# Each source is unpacked in the same place, so that a compiler cache serves all but the first.
from_source() {
  git -C "$source" rev-parse HEAD >out 2>&1 || skip "this is no git repository"
  ! is_sanitized || skip "it does not use this build"
  export CCACHE_DIR=$scratch/cache
  git -C "$source" archive --prefix=sptc/ --output="$scratch/sptc.tar.gz" HEAD
  tar -xf sptc.tar.gz
  install_from sptc "$scratch/archived"
  links_with "$scratch/archived"
  git clone --quiet "file://$source" sptc
  install_from sptc "$scratch/cloned"
  links_with "$scratch/cloned"

  tar -xf sptc.tar.gz
  install_from sptc "$scratch/alone" -DSPTC_ENABLE_PETSC=OFF -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON
  if ldd alone/lib*/*.so | grep -E 'libpetsc|libmpi'; then exit 1; fi
  must_pass cmake -S "$source/examples/kokkos" -B user -DCMAKE_PREFIX_PATH="$scratch/alone"
  must_pass cmake --build user --target sptc-heat
  must_pass user/sptc-heat
  expect 'the error is [0-9.]+e-0[78]'
}

"$case_name"
