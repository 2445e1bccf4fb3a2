#!/usr/bin/env bash
# Runs the programs as a user would: programs.sh CASE BUILD_FOLDER [MPI LAUNCHER...]
set -euo pipefail
case_name=$1 build=$2 launcher=("${@:3}")
source=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
printf '%%%%MatrixMarket matrix coordinate real symmetric\n3 3 4\n1 1 4\n2 1 -1\n2 2 4\n3 3 2\n' >small.mtx
printf '%%%%MatrixMarket matrix coordinate real general\n3 3 1\n4 1 1\n' >bad.mtx

# expect PATTERN [FILE]
expect() {
  grep -Eq -- "$1" "${2:-out}" || { echo "expected /$1/ in:" && cat "${2:-out}" && exit 1; }
}

must_fail() {
  if "$@" >out 2>&1; then echo "should have failed: $*" && exit 1; fi
}

bench() {
  "$build/bin/sptc-bench" spmv small.mtx block:cube:0 --method strips,csr --precision fp64,f16 --csv r.csv >out
  expect '^operation,input,class,rows,columns,entries,n,layout,precision,requested,method,device,setup_s,time_s,bytes,error,checksum,baseline,baseline_s,speedup' r.csv
  expect '^spmv,"small.mtx",file,3,3,5,1,left,f16,strips,strips,([^,]*,){5}15,' r.csv
  expect '^block +fp64 +strips +1 '
  must_fail "$build/bin/sptc-bench" spmv bad.mtx small.mtx
  expect 'bad.mtx:3: the row index'
  expect '^fp64 .* small.mtx'
  must_fail "$build/bin/sptc-bench" spmv small.mtx --csv small.mtx
  expect 'will not write over'

  "$build/bin/sptc-bench" stencil heat2d:1:20 --method swapped,direct --precision f16 --csv r.csv >out
  expect '^stencil,"heat2d:1:20",heat,400,400,3600,7,left,f16,swapped,swapped,' r.csv
  "$build/bin/sptc-bench" stencil star3d:2:9 --n 2 --fields 2 --variable --source --periodic --layout right >out
  expect '^fp64 +auto +direct +2 '
  must_fail "$build/bin/sptc-bench" stencil box2d:9:20
  expect 'the radius must be from 1 to 8'
  must_fail "$build/bin/sptc-bench" stencil box2d:1:20 --method swapped
  expect 'no fp64'
}

# solve PLUGIN OPTIONS...
solve() {
  "${launcher[@]}" "$build/bin/sptc-solve" -dll_append "$1" -use_gpu_aware_mpi 0 -mat_type aijsptc "${@:2}"
}

plugin() {
  local plugin=$build/lib/libsptc_petsc.so
  solve "$plugin" -n 8 -mat_sptc_method strips -sptc_summary -options_left -malloc_dump >out 2>&1
  expect 'CONVERGED_RTOL.*residual [0-9.]+e-(09|1[0-9])'
  expect '512 x 512: [0-9]+ products by strips in fp64'
  expect "all ranks: [1-9][0-9]* products by sptc's kernels, 0 by PETSc's"
  if grep -E 'Option left: name:-(mat|dm|vec|sptc)|bytes .*\(\) (at|line)' out; then exit 1; fi
  must_fail solve "$plugin" -f bad.mtx
  expect 'bad.mtx:3: the row index'
  if [ -x "$build/bin/sptc-bench" ]; then
    "$build/bin/sptc-bench" spmv small.mtx --save small.dat
    solve "$plugin" -petsc_binary small.dat -mat_view >out
    expect 'row 1: \(0, -1\.\) +\(1, 4\.\)'
  fi
}

installed() {
  cmake --install "$build" --prefix "$scratch/first" >out
  mv first moved
  cmake -S "$source/examples/kokkos" -B user -DCMAKE_PREFIX_PATH="$scratch/moved" >out
  cmake --build user >out
  user/sptc-power-method small.mtx >out
  expect 'eigenvalue is 5\.0000'
  user/sptc-heat >out
  expect 'the error is [0-9.]+e-0[78]'
  if [ -x "$build/bin/sptc-solve" ]; then
    solve "$(echo "$scratch"/moved/lib*/libsptc_petsc.so)" -f small.mtx -mat_sptc_method strips -sptc_summary >out
    expect 'products by strips'
  fi
}

"$case_name"
