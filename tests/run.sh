#!/usr/bin/env bash
# Builds sptc and runs its tests. Any arguments go to CMake.
set -euo pipefail
# shellcheck source=cmake/set_up.sh
source "$(dirname "$0")/../cmake/set_up.sh"

install_packages libgtest-dev libgmock-dev git ccache
build_sptc all -DSPTC_BUILD_TESTS=ON "$@"
ctest --test-dir "$build" --output-on-failure --parallel "$(nproc)"
