# shellcheck shell=bash
# Sourced by the scripts that time PETSc's tutorials. PETSC_DIR must name the PETSc of the build.

# compile_with_petsc OUTPUT ARGUMENTS...
compile_with_petsc() {
  local flags package=${PETSC_DIR:?must name the PETSc of the build}/${PETSC_ARCH:-}/lib/pkgconfig/PETSc.pc
  read -ra flags < <(pkg-config --cflags --libs "$package")
  "$(pkg-config --variable=ccompiler "$package")" -O2 -o "$@" \
    -Wl,-rpath,"$(pkg-config --variable=libdir "$package")" "${flags[@]}" -lm
}

# The folder of PETSc's examples, in its source tree or in an installation.
petsc_sources() {
  local folder=${PETSC_DIR:?must name the PETSc of the build}/src
  [ -d "$folder/ksp/ksp/tutorials" ] || folder=$PETSC_DIR/share/petsc/examples/src
  echo "$folder"
}

# draw_chart FOLDER SCRIPT
draw_chart() {
  if command -v gnuplot >/dev/null; then
    (cd "$1" && gnuplot "$2")
  else
    echo "without gnuplot, no chart is drawn"
  fi
}
