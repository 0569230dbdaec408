#!/bin/bash
# The steps of action.yml. Its inputs come as variables, so that none is ever read as a script.
set -euo pipefail

# shellcheck source=scripts/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"

as_root() {
  local kept=PROA_RELEASE_URL,HTTP_PROXY,HTTPS_PROXY,NO_PROXY,http_proxy,https_proxy,no_proxy
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo --preserve-env=$kept "$@"; fi
}

install_proa() {
  if has proa && [ -z "${PROA_RELEASE_URL:-}" ]; then return; fi
  as_root "$checkout/scripts/install.sh" --no-start
}

# add_each FLAG LINES
add_each() {
  local line
  while read -r line; do
    [ -z "$line" ] || flags+=("$1=$line")
  done <<<"${2//$'\r'/}"
}

# is_on INPUT VALUE
is_on() {
  case ${2,,} in
    true) return 0 ;;
    false) return 1 ;;
    *) fail "the input $1 cannot be \"$2\"" "give true or false" ;;
  esac
}

create_sandbox() {
  local proa kubeconfig flags=("--name=$INPUT_NAME" "--nodes=$INPUT_NODES" "--timeout=$INPUT_TIMEOUT")
  proa=$(command -v proa)
  add_each --config "$INPUT_CONFIG"
  add_each --agent-config "$INPUT_AGENT_CONFIG"
  add_each --port "$INPUT_PORTS"
  add_each --mount "$INPUT_MOUNTS"
  add_each --image "$INPUT_IMAGES"
  if is_on offline "$INPUT_OFFLINE"; then flags+=(--offline); fi
  is_on wait "$INPUT_WAIT" || flags+=(--no-wait)
  as_root "$proa" sandbox create "${flags[@]}"
  kubeconfig=$("$proa" sandbox kubeconfig --path "--name=$INPUT_NAME")
  echo "KUBECONFIG=$kubeconfig" >>"$GITHUB_ENV"
  echo "kubeconfig=$kubeconfig" >>"$GITHUB_OUTPUT"
}

case ${1:-} in
  install) install_proa ;;
  create) create_sandbox ;;
  *) fail "unknown step ${1:-}" "give install or create" ;;
esac
