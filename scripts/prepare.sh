#!/bin/bash
# npm's "prepare": builds dist/proa for `npm pack`, and for an install from a git URL.
set -euo pipefail

# shellcheck source=scripts/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"

# npm also runs this when it only installs the checkout's dependencies.
if [[ ${npm_command:-} == @(ci|install) && ${INIT_CWD:-}/ == "$checkout"/* ]] || build_is_current; then exit; fi
# These describe the install that we are a part of, not the one that the build needs.
unset npm_config_global npm_config_location npm_config_prefix npm_config_dry_run npm_config_install_links
{
  [[ -x $checkout/node_modules/.bin/node && -e $checkout/node_modules/esbuild ]] || install_node_modules
  PATH=$checkout/node_modules/.bin:$PATH build
} >&2
