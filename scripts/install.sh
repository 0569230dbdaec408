#!/bin/bash
# Builds proa from this checkout, installs it with what it needs, and starts a cluster. Safe to run again.
set -euo pipefail

# shellcheck source=scripts/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=scripts/lib/tools.sh
. "$checkout/scripts/lib/tools.sh"
# shellcheck source=scripts/lib/service.sh
. "$checkout/scripts/lib/service.sh"

kubeconfig=/etc/proa/proa.yaml
ready_timeout_seconds=180

build_is_current() (
  cd "$checkout"
  [ -x dist/proa ] && [ -z "$(find cmd internal images scripts package-lock.json -newer dist/proa -print -quit)" ]
)

install_executable() {
  if cmp -s "$checkout/dist/proa" "$executable"; then return; fi
  say "Installing $executable"
  place "$checkout/dist" "$(dirname "$executable")" proa
}

install_kubectl() {
  if has kubectl; then return; fi
  local tools=${PROA_TEST_TOOLS:-$checkout/.cache/tools}
  if has_all "$tools" kubectl; then place "$tools" /usr/local/bin kubectl; else fetch_kubectl /usr/local/bin; fi
}

ask() { kubectl --kubeconfig="$kubeconfig" --request-timeout=5s "$@" 2>/dev/null; }

api_is_ready() { [ -e "$kubeconfig" ] && ask get --raw /readyz >/dev/null; }

node_is_ready() { [[ $(ask get nodes -o 'jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}') == *True* ]]; }

# wait_for WHAT CHECK
wait_for() {
  local problem="$1 is not ready after $ready_timeout_seconds s" start=$SECONDS
  while [ $((SECONDS - start)) -lt $ready_timeout_seconds ]; do
    if ! server_is_running; then
      problem="proa server has stopped"
      break
    fi
    if "$2"; then return; fi
    # On a slow machine, asking often would take the processor from what we wait for.
    sleep "$(((SECONDS - start) / 8)).2"
  done
  show_log_end >&2
  fail "$problem" "mend what the end of its log shows above (all of it: $(log_command)), and run this again"
}

usage="usage: sudo scripts/install.sh"
case ${1:-} in
  "") ;;
  -h | --help) echo "$usage" && exit ;;
  *) fail "unknown argument $1" "$usage (proa's settings go in /etc/proa/config.yaml)" ;;
esac

require_root_on_linux
trap return_files_to_owner EXIT

want_host_packages
build_is_current || want_build_packages
install_wanted_packages
if ! build_is_current; then
  install_node_modules
  build
fi
install_executable
install_kubectl
start_server
wait_for "the API server" api_is_ready
wait_for "the node" node_is_ready

cat <<END

The cluster is ready. To use it:

  sudo kubectl --kubeconfig $kubeconfig get nodes

Or without sudo, if you have no ~/.kube/config yet:

  mkdir -p ~/.kube && sudo install -m 600 -o "\$USER" $kubeconfig ~/.kube/config
  kubectl get nodes

Its log: sudo $(log_command)
END
has_systemd || echo "This host runs no systemd, so nothing starts proa after a reboot: run this script again then."
