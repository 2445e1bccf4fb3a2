#!/usr/bin/env bash
# Runs the project's own programs as a user would.
# shellcheck source=tests/script_support.sh
source "$(dirname "$0")/script_support.sh"

printf '%%%%MatrixMarket matrix coordinate real symmetric\n3 3 4\n1 1 4\n2 1 -1\n2 2 4\n3 3 2\n' >small.mtx
printf '%%%%MatrixMarket matrix coordinate real general\n3 3 1\n4 1 1\n' >bad.mtx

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
  cp small.mtx '=a,"b".mtx'
  "$build/bin/sptc-bench" spmv '=a,"b".mtx' small.mtx --csv r.csv >out 2>progress
  expect "^spmv,\"'=a,\"\"b\"\".mtx\",file," r.csv
  expect '^\[2/2\] small.mtx' progress

  "$build/bin/sptc-bench" spgemm small.mtx block:cube:0 constant:7:9 --csv r.csv >out
  expect '^AA-reuse,"small.mtx",file,3,3,5,' r.csv
  expect '^PtAP +block +1 '

  "$build/bin/sptc-bench" sweep block:cube:0 variable:7:9 --csv r.csv >out
  expect '^solve,"variable:7:9",variable,729,729,2673,' r.csv
  expect '^analysis +block +1 '

  "$build/bin/sptc-bench" spmm small.mtx block:cube:0 --method rows,matched --precision f16 --n 3 --csv r.csv >out
  expect '^spmm,"small.mtx",file,3,3,5,3,right,f16,matched,matched,[^,]*,[0-9.e-]+,.*sparse tensor cores' r.csv
  "$build/bin/sptc-bench" spmm small.mtx --method tiles,auto --reorder >out
  expect '^ +32 left +fp64 +tiles '
  must_fail "$build/bin/sptc-bench" spmm small.mtx --method matched
  expect 'matched cannot give precision fp64'
  "$build/bin/sptc-bench" spmm small.mtx --method matched,rows --precision fp64,f16 --n 3 >out 2>skipped
  expect '^sptc-bench: skipped: .*matched cannot give precision fp64' skipped
  expect '^ +3 left +fp64 +rows '
  expect '^ +3 right +f16 +matched '

  "$build/bin/sptc-bench" stencil heat2d:1:20 --method swapped,direct --precision f16 --csv r.csv >out
  expect '^stencil,"heat2d:1:20",heat,400,400,3600,7,left,f16,swapped,swapped,' r.csv
  "$build/bin/sptc-bench" stencil star3d:2:9 --n 2 --fields 2 --variable --source --periodic --layout right >out
  expect '^fp64 +auto +direct +2 '
  "$build/bin/sptc-bench" stencil acoustic3d:4:9 --method swapped,banded,direct --precision fp32 >out
  expect '^fp32 +swapped +swapped .* acoustic3d:4:9 .*against Kokkos'
  must_fail "$build/bin/sptc-bench" stencil acoustic3d:4:9 --n 2
  expect 'takes none of --n'
  must_fail "$build/bin/sptc-bench" stencil box2d:9:20
  expect 'the radius must be from 1 to 8'
  must_fail "$build/bin/sptc-bench" stencil box2d:1:20 --method swapped
  expect 'no fp64'

  "$build/bin/sptc-bench" halo star3d:1:10 --csv r.csv >out
  expect '^halo,"star3d:1:10",star,1000,1000,6,1,vector,([^,]*,){6}4800,' r.csv
  "$build/bin/sptc-bench" halo box2d:2:30 --n 3 >out
  expect '^padded +3 +8 '
}

absurd_sizes() {
  ! is_sanitized || skip "the sanitizer needs more address space than the cap"
  [[ $(ldd "$build/bin/sptc-bench") != *libcuda* ]] || skip "CUDA needs more address space than the cap"
  local banner='%%MatrixMarket matrix' input
  printf '%s coordinate real general\n2147483647 2147483647 0\n' "$banner" >rows.mtx
  printf '%s coordinate real general\n1 2147483647 0\n' "$banner" >columns.mtx
  printf '%s coordinate real general\n9 9 9000000000000000000\n1 1 1\n' "$banner" >entries.mtx
  printf '%s array real general\n2000000000 2000000000\n1\n' "$banner" >array.mtx
  printf '%s coordinate real general\n99999999999999999999 1 0\n' "$banner" >beyond.mtx
  # shellcheck disable=SC2016
  printf '$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n2000000000\n1 0 0 0\n' >nodes.msh
  ulimit -v 1000000
  must_pass timeout 5 "$build/bin/sptc-bench" spmv small.mtx
  for input in {rows,columns,entries,array,beyond}.mtx mesh:nodes.msh; do
    must_fail timeout 5 "$build/bin/sptc-bench" spmv "$input"
    expect "^sptc-bench: .*${input#*:}.*(fit in memory|ends|outside the range)"
  done
  for input in spmv={rmat:30,constant:7:1200,variable:5:99999,mesh:cube:20} stencil=box2d:1:900000; do
    must_fail timeout 5 "$build/bin/sptc-bench" "${input%=*}" "${input#*=}"
    expect "^sptc-bench: .*${input#*=}.*(fit in memory|too large|2\^31)"
  done
}

# solve PLUGIN OPTIONS...
solve() {
  "${launcher[@]}" "$build/bin/sptc-solve" -dll_append "$1" -use_gpu_aware_mpi 0 -mat_type aijsptc "${@:2}"
}

plugin() {
  local plugin=$build/lib/libsptc_petsc.so
  solve "$plugin" -n 8 -mat_sptc_method strips -sptc_summary -options_left -malloc_dump >out 2>&1
  expect 'CONVERGED_RTOL.*residual [0-9.]+e-(09|1[0-9])'
  expect 'products +sptc .* strips in fp64'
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

summary() {
  local plugin=$build/lib/libsptc_petsc.so multigrid=(-n 8 -pc_type gamg -mg_levels_pc_type jacobi -sptc_summary)
  solve "$plugin" "${multigrid[@]}" -sptc_solvers always -log_view >out
  expect '^  linear solver with gamg'
  expect '^    cycle +sptc +[1-9][0-9]* +[0-9.]+  ([0-9]) of \1 levels'
  expect '^    set-up +sptc +1 .*gamg'
  expect '^SptcCycle +[1-9]'
  solve "$plugin" "${multigrid[@]}" >out
  expect '^    cycle +PETSc .* fewer than 4096 rows'
  expect 'sptc did nothing, for the reasons above'
  [ "$(sed -n '/^sptc summary/,$p' out | wc -l)" -le 13 ] || { cat out && exit 1; }
  solve "$plugin" "${multigrid[@]}" -mat_type aij >out
  expect 'sptc did nothing, since no matrix of its types'
  must_fail solve "$plugin" -n 8 -sptc_solvers sometimes
  expect 'auto always never'
}

many() {
  local ours=(-dll_append "$build/lib/libsptc_petsc.so" -mat_type aijsptc -n 5 -columns 3)
  example solve-many "${ours[@]}" -mat_sptc_spmm_method condensed -log_view
  expect '^SptcDenseMult +[0-9]+ '
  expect '3 right-hand sides.* residual [0-9.]+e-(09|1[0-9])'
  expect 'dense products +sptc .* condensed in fp64'
  example solve-many "${ours[@]}" -versus aij -mat_sptc_spmm_method matched -mat_sptc_precision f16
  expect 'the results differ by [0-9.]+e-0[45]'
  example load-cases -dll_append "$build/lib/libsptc_petsc.so" -dm_mat_type aijsptc -n 7 -cases 5 -sptc_solvers always
  expect '^together: .* residual [0-9.]+e-(09|1[0-9])'
  expect 'iteration +sptc .* with several columns together'
}

# SLEPc's own tutorial, if it is installed.
slepc() {
  local tutorials=(/usr/share/slepc/*/share/slepc/examples/src/eps/tutorials/ex2.c)
  local tutorial=${tutorials[0]}
  if [ -n "$(setting PETSC_DIR)" ] || is_sanitized || [ ! -f "$tutorial" ]; then skip "the system has no SLEPc examples"; fi
  # shellcheck disable=SC2046
  mpicc "$tutorial" -o ex2 $(pkg-config --cflags --libs slepc) -lm
  local run=("${launcher[@]}" ./ex2 -n 9 -m 8 -eps_type lobpcg -eps_smallest_real -eps_nev 4 -bv_matmult mat -terse)
  "${run[@]}" >stock
  expect '0\.21850, 0\.50258, 0\.56580, 0\.84988' stock
  "${run[@]}" -dll_append "$build/lib/libsptc_petsc.so" -mat_type aijsptc -mat_sptc_spmm_method tiles -sptc_summary >out
  expect '0\.21850, 0\.50258, 0\.56580, 0\.84988'
  expect 'dense products +sptc .* tiles in fp64'
  example modes -n 6 -modes 4
  local values
  values=$(grep -o 'from .....' out)
  example modes -n 6 -modes 4 -dll_append "$build/lib/libsptc_petsc.so" -dm_mat_type aijsptc -sptc_solvers always -st_ksp_view
  expect "eigenvalues $values"
  expect 'it takes blocks of up to 4 columns'
}

wave() {
  "${launcher[@]}" "$build/bin/sptc-wave" 100 >out
  expect '^P5 100 100 255' wave.pgm
  must_fail "${launcher[@]}" "$build/bin/sptc-wave" 100 missing/wave.pgm
  expect 'cannot write missing/wave.pgm'
}

seismic() {
  "${launcher[@]}" "$build/bin/sptc-seismic" 70 >out
  expect ' steps; the error is 0\.0[0-9]+ in the traces and 0\.0[0-9]+ in the field'
  expect '^P5 70 70 255' seismic.pgm
}

# example NAME OPTIONS...; each checks its own result.
example() {
  "${launcher[@]}" "$build/bin/sptc-$1" -use_gpu_aware_mpi 0 -sptc_summary -malloc_dump "${@:2}" >out 2>&1 ||
    { cat out && exit 1; }
  if grep -E 'bytes .*\(\) (at|line)' out; then exit 1; fi
}

grid() {
  local ours=(-dll_append "$build/lib/libsptc_petsc.so" -dm_mat_type stencilsptc)
  example ts-heat -n 65
  local error
  error=$(grep 'the error is' out)
  example ts-heat -n 65 "${ours[@]}"
  expect "$error"
  expect 'steps +sptc +1[0-9]{2} .* in runs, 4 to a halo exchange'
  expect 'products +sptc +1[0-9]{2} .* direct in fp64, fused'
  must_fail "${launcher[@]}" "$build/bin/sptc-ts-heat" -use_gpu_aware_mpi 0 -n 65 "${ours[@]}" -ts_dt 1e-4
  example ts-nonlocal -n 40 -ts_max_steps 2 -mat_sptc_method swapped
  expect 'products +sptc +8 .* swapped in fp32'
  example ts-heat -n 17 "${ours[@]}" -mat_sptc_check -log_view
  expect '^SptcStencilMult +[0-9]+ '
  example poisson
  expect 'products +sptc .* direct in'
  if [ "${#launcher[@]}" -ge 3 ]; then
    SLURM_NTASKS=${launcher[2]} LAUNCH=${launcher[0]} SIDE=9 STEPS=10 "$source/examples/scaling.sh" "$build" \
      -use_gpu_aware_mpi 0 >out
    expect "^weak,${launcher[2]},9,9,$((9 * launcher[2])),[0-9.]+$"
  fi
}

installed() {
  cmake --install "$build" --prefix "$scratch/first" >out
  mv first moved
  cmake -S "$source/examples/kokkos" -B user -DCMAKE_PREFIX_PATH="$scratch/moved" \
    -DCMAKE_CXX_FLAGS="$(setting CMAKE_CXX_FLAGS) -O0" >out
  cmake --build user >out
  user/sptc-power-method small.mtx >out
  expect 'eigenvalue is 5\.0000'
  user/sptc-heat >out
  expect 'the error is [0-9.]+e-0[78]'
  if [ -x "$build/bin/sptc-wave" ]; then user/sptc-wave 96; fi
  if [ -x "$build/bin/sptc-solve" ]; then
    solve "$(echo "$scratch"/moved/lib*/libsptc_petsc.so)" -f small.mtx -mat_sptc_method strips -sptc_summary >out
    expect 'products +sptc .* strips in'
  fi
}

"$case_name"
