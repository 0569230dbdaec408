#!/bin/bash
# Installs what the tests need, and runs them all. See docs/testing.md.
set -euo pipefail

# shellcheck source=scripts/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=scripts/lib/tools.sh
. "$checkout/scripts/lib/tools.sh"
# shellcheck source=scripts/lib/postgres-image.sh
. "$checkout/scripts/lib/postgres-image.sh"
# shellcheck source=scripts/lib/vm.sh
. "$checkout/scripts/lib/vm.sh"

usage="usage: sudo scripts/test.sh [--full] [--install-only]"
install_only=false
for argument in "$@"; do
  case $argument in
    --full) export PROA_TEST_FULL=1 ;;
    --install-only) install_only=true ;;
    -h | --help) echo "$usage" && exit ;;
    *) fail "unknown argument $argument" "$usage" ;;
  esac
done

require_root_on_linux
trap return_files_to_owner EXIT
PROA_TEST_TOOLS=$(realpath -m "${PROA_TEST_TOOLS:-$checkout/.cache/tools}")
export PROA_TEST_TOOLS
cd "$checkout"

want_host_packages
want ethtool ethtool
want_build_packages
want procps pgrep
want curl curl
want openssl openssl
want shellcheck shellcheck
want zstd zstd
want lz4 lz4
want bzip2 bzip2
want crun crun
want faketime faketime
# The plain busybox package has the same program, linked to libraries that the test image lacks.
{ has /bin/busybox && ! ldd /bin/busybox >/dev/null 2>&1; } || wanted_packages+=(busybox-static)
install_wanted_packages
install_node_modules
fetch_test_tools "$PROA_TEST_TOOLS"
if [ "${PROA_TEST_FULL:-}" = 1 ]; then
  fetch_containerds "$PROA_TEST_TOOLS"
  fetch_replacements "$PROA_TEST_TOOLS"
  fetch_s3_server "$PROA_TEST_TOOLS"
  fetch_postgres_files "$PROA_TEST_TOOLS"
  fetch_arm64_emulator "$PROA_TEST_TOOLS"
  want gcc-aarch64-linux-gnu aarch64-linux-gnu-gcc
  [ -e /usr/aarch64-linux-gnu/lib/libstdc++.so.6 ] || wanted_packages+=(libstdc++6-arm64-cross)
  want git git
  want wrk wrk
  want zsh zsh
  want fish fish
  want_vm_packages
  install_wanted_packages
  build_vm_image "$PROA_TEST_TOOLS/vm"
fi
if $install_only; then exit; fi

say "Linting"
biome check --error-on-warnings
shellcheck --external-sources --check-sourced scripts/*.sh scripts/lib/installer.sh .ci/run
say "Checking types"
tsc
build
say "Running the unit tests"
vitest run --project unit
say "Running the tests on test hosts"
if [ "${PROA_TEST_FULL:-}" = 1 ]; then
  vitest run --project control-plane --project nodes
  node scripts/conformance.ts --on proa --rounds 3
  node scripts/conformance.ts --on raft,upstream
  exit
fi
# Tests with pods mostly wait, which leaves the processor to the others.
printed=$(mktemp)
vitest run --project control-plane >"$printed" 2>&1 &
beside=$!
status=0
vitest run --project nodes || status=$?
say "Running the conformance suite"
node scripts/conformance.ts --on proa --quick || status=$?
wait "$beside" || status=$?
cat "$printed"
rm "$printed"
exit "$status"
