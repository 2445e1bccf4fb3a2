#!/usr/bin/env bash
# Builds sptc and runs its tests. Any arguments go to CMake. SPTC_TESTS_LEFT_OUT may hold a regular
# expression for the names of tests not to run.
set -euo pipefail
# shellcheck source=cmake/set_up.sh
source "$(dirname "$0")/../cmake/set_up.sh"

install_packages libgtest-dev libgmock-dev git ccache
build_sptc all -DSPTC_BUILD_TESTS=ON "$@"
ctest --test-dir "$build" --output-on-failure --parallel "$(nproc)" --exclude-regex "${SPTC_TESTS_LEFT_OUT:-^$}"
