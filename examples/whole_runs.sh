#!/usr/bin/env bash
# Times the set-up and solves of eleven of PETSc's tutorials, unchanged and from a cold start, with
# PETSc's own types and with sptc; prints a table and draws a chart. It takes about ten minutes.
#
#   whole_runs.sh BUILD_FOLDER [MESH [OPTIONS...]]      MESH is a Gmsh 2 file, or by default 'cube'
#
# PETSC_DIR must name the PETSc of the build, 3.19 or later, with its examples. CASES is a pattern
# for the cases' names, and RANKS the number of cores to use. VARIANTS may replace the list below;
# a PETSc without CUDA has only "cores sptc sptc-on-cores".
# The programs, their logs, whole_runs.csv and whole-runs.svg go to BUILD_FOLDER/whole_runs.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/tutorials.sh
source "$here/tutorials.sh"
build=$(realpath "${1:?usage: whole_runs.sh BUILD_FOLDER [MESH [OPTIONS...]]}")
mesh=${2:-cube} more=("${@:3}") out=$build/whole_runs cores=${RANKS:-$(nproc)}
read -ra variants <<<"${VARIANTS:-aijcusparse aijkokkos cores sptc sptc-on-cores}"
[ ! -f "$mesh" ] || mesh=$(realpath "$mesh")
mkdir -p "$out"
cd "$out"
[ -f solver_time.so ] || compile_with_petsc solver_time.so -shared -fPIC "$here/petsc/solver_time.c"
echo case,variant,iterations,seconds,speedup >whole_runs.csv
status=0

# measure CASE TUTORIAL OPTIONS...
measure() {
  [[ $1 =~ ${CASES:-.} ]] || return 0
  local name=$1 program=${2%%/*}_${2##*/} ranks=$cores sources variant own launcher
  if [ ! -x "$program" ]; then
    sources=("$(petsc_sources)/$2.c")
    [[ $2 != ts/* ]] || sources+=("${sources[0]%/*}/reaction_diffusion.c")
    compile_with_petsc "$program" -w "${sources[@]}"
  fi
  [[ $name != mesh* ]] || [ -f mesh.dat ] || "$build/bin/sptc-bench" spmv "mesh:$mesh" --save mesh.dat
  # That tutorial needs a cube of ranks.
  [[ $name != elasticity* ]] || ranks=$((cores >= 8 ? 8 : 1))
  for variant in "${variants[@]}"; do
    case $variant in
      aijcusparse) own=(-mat_type "$variant" -dm_mat_type "$variant" -vec_type cuda -dm_vec_type cuda) ;;
      aijkokkos) own=(-mat_type "$variant" -dm_mat_type "$variant" -vec_type kokkos -dm_vec_type kokkos) ;;
      cores) own=(-mat_type aij) ;;
      sptc | sptc-on-cores) own=(-dll_append "$build/lib/libsptc_petsc.so" -mat_type aijsptc) ;;
      *) echo "there is no variant '$variant'" >&2 && exit 1 ;;
    esac
    launcher=()
    [[ $variant != *cores ]] || launcher=(mpiexec -n "$ranks")
    "${launcher[@]}" env LD_PRELOAD="$out/solver_time.so" "./$program" -ksp_rtol 1e-8 -use_gpu_aware_mpi 0 \
      "${@:3}" "${own[@]}" "${more[@]}" </dev/null >"$name.$variant.log" 2>&1 || true
    grep -q '^solver time,' "$name.$variant.log" || { echo "no result in $out/$name.$variant.log" >&2 && status=1; }
    sed -n "s/^solver time,/$name,$variant,/p" "$name.$variant.log"
  done >case.csv
  awk -F, '$2 !~ /^sptc/ && (best == 0 || $4 < best) { best = $4 } { lines[NR] = $0; times[NR] = $4 }
    END { for (i = 1; i <= NR; ++i) printf "%s,%.2f\n", lines[i], best / times[i] }' case.csv |
    tee -a whole_runs.csv | awk -F, '{ printf "%-17s %-14s %10d %9.3f %9.2f\n", $1, $2, $3, $4, $5 }'
}

ksp=ksp/ksp/tutorials
grid=(-da_grid_x 11 -da_grid_y 11 -da_grid_z 11 -da_refine 4)
gamg=(-ksp_type cg -pc_type gamg)
printf '%-17s %-14s %10s %9s %9s\n' case variant iterations seconds speedup
measure poisson-default $ksp/ex45 "${grid[@]}"
measure poisson-cg $ksp/ex45 "${grid[@]}" -ksp_type cg -pc_type jacobi
measure poisson-mg $ksp/ex45 "${grid[@]}" -pc_type mg
measure neumann-mg $ksp/ex34 -da_grid_x 128 -da_grid_y 128 -da_grid_z 128 -ksp_type fgmres -pc_type mg \
  -pc_mg_levels 5 -pc_mg_type full -mg_coarse_pc_factor_shift_type nonzero
measure cavity-mg snes/tutorials/ex19 -da_refine 7 -lidvelocity 10 -grashof 100 -pc_type mg -pc_mg_levels 5
measure reaction-default ts/tutorials/advection-diffusion-reaction/ex5 -da_grid_x 512 -da_grid_y 512 \
  -ts_max_steps 4 -ts_adapt_type none -ts_dt 1
measure poisson27-gamg $ksp/bench_kspsolve -n 128 "${gamg[@]}"
measure elasticity-gamg $ksp/ex56 -ne 49 -use_mat_nearnullspace "${gamg[@]}"
measure elasticity-large $ksp/ex56 -ne 69 -use_mat_nearnullspace "${gamg[@]}"
measure mesh-gamg $ksp/ex10 -f mesh.dat -rhs random "${gamg[@]}"
measure bratu-gamg snes/tutorials/ex5 -da_refine 9 "${gamg[@]}"
draw_chart "$out" "$here/../docs/guide/whole-runs.gnuplot"
exit $status
