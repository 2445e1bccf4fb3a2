# shellcheck shell=bash
# Sourced by the scripts that run programs as a user would. Their arguments are
# CASE BUILD_FOLDER [MPI LAUNCHER...], and each case runs in a new, empty folder.
set -euo pipefail
# shellcheck disable=SC2034  # they are for the scripts
case_name=$1 build=$2 launcher=("${@:3}") source=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# expect PATTERN [FILE]
expect() {
  grep -Eq -- "$1" "${2:-out}" || { echo "expected /$1/ in:" && cat "${2:-out}" && exit 1; }
}

must_fail() {
  if "$@" >out 2>&1; then echo "should have failed: $*" && exit 1; fi
}

must_pass() {
  "$@" >out 2>&1 || { echo "failed: $*" && cat out && exit 1; }
}

skip() { echo "skipped: $1" && exit 77; }

# The value of a variable of the build.
setting() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

is_sanitized() { [[ $(setting CMAKE_CXX_FLAGS) == *-fsanitize=address* ]]; }
