#!/usr/bin/env bash
# Times multigrid solves in four of PETSc's tutorials, with its GPU types and with sptc; prints a table
# and draws a chart. It needs a GPU of 80 GB, and PETSC_DIR must name a PETSc with CUDA and Kokkos.
#
#   solves.sh BUILD_FOLDER [MESH [OPTIONS...]]      MESH is a Gmsh 2 file, or by default 'cube'
#
# The programs, their logs, solves.csv and solves.svg go to BUILD_FOLDER/solves.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/tutorials.sh
source "$here/tutorials.sh"
build=$(realpath "${1:?usage: solves.sh BUILD_FOLDER [MESH [OPTIONS...]]}")
mesh=${2:-cube} more=("${@:3}") out=$build/solves
mkdir -p "$out"

for tutorial in ex45 bench_kspsolve ex56 ex10; do
  [ -x "$out/$tutorial" ] || compile_with_petsc "$out/$tutorial" "$(petsc_sources)/ksp/ksp/tutorials/$tutorial.c" \
    "$here/petsc/time_solve.c" -Wl,--wrap=KSPSolve,--wrap=KSPSetUp,--wrap=KSPSetUpOnBlocks
done

export SPTC_TURNS=$out/turns
touch "$SPTC_TURNS"
cases=(poisson7-mg poisson27-gamg elasticity-gamg mesh-gamg)
variants=(aijkokkos aijcusparse fp64 f16)

# start CASE PRECONDITIONER TUTORIAL OPTIONS...
start() {
  local variant type own
  for variant in "${variants[@]}"; do
    type=$variant
    case $variant in
      aijkokkos) own=(-vec_type kokkos -dm_vec_type kokkos -pc_type "$2") ;;
      aijcusparse) own=(-vec_type cuda -dm_vec_type cuda -pc_type "$2") ;;
      *)
        type=aijsptc
        own=(-dll_append "$build/lib/libsptc_petsc.so" -pc_type "$2")
        [ "$variant" = fp64 ] || own+=(-pc_sptc_precision "$variant")
        ;;
    esac
    "$out/$3" -mat_type "$type" -dm_mat_type "$type" "${own[@]}" \
      -ksp_type cg -ksp_rtol 1e-10 -ksp_norm_type unpreconditioned -mg_levels_pc_type jacobi -use_gpu_aware_mpi 0 \
      -timed_pc_view "${@:4}" "${more[@]}" >"$out/$1.$variant.log" 2>&1 &
  done
}

start poisson7-mg mg ex45 -da_grid_x 9 -da_grid_y 9 -da_grid_z 9 -da_refine 5 -ksp_type fgmres
# GAMG's set-up needs the memory that those hold.
wait
start poisson27-gamg gamg bench_kspsolve -n 100
start elasticity-gamg gamg ex56 -ne 49 -use_mat_nearnullspace
flock --shared "$SPTC_TURNS" "$build/bin/sptc-bench" spmv "mesh:$mesh" --save "$out/mesh.dat"
start mesh-gamg gamg ex10 -f0 "$out/mesh.dat" -rhs random
wait
rm "$out/mesh.dat"

status=0
echo case,variant,rows,iterations,residual,setup_s,first_s,again_s,speedup >"$out/solves.csv"
for name in "${cases[@]}"; do
  for variant in "${variants[@]}"; do
    grep -q '^timed,' "$out/$name.$variant.log" || { echo "no result in $out/$name.$variant.log" >&2 && status=1; }
    sed -n "s/^timed,/$name,$variant,/p" "$out/$name.$variant.log"
  done >"$out/case.csv"
  # Over the faster stock type; their lines come first.
  awk -F, '$2 ~ /^aij/ && (best == 0 || $8 < best) { best = $8 }
    { lines[NR] = $0; times[NR] = $8 }
    END { for (i = 1; i <= NR; ++i) printf "%s,%.2f\n", lines[i], best / times[i] }' "$out/case.csv" >>"$out/solves.csv"
done
awk -F, '{ printf "%-16s %-12s", $1, $2; for (i = 3; i <= NF; ++i) printf "%11s", $i; print "" }' "$out/solves.csv"
draw_chart "$out" "$here/../docs/guide/solves.gnuplot"
exit $status
