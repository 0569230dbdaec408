#!/bin/bash
# What install.sh runs once it has a checkout or a release. Every step skips what is already done.
set -euo pipefail
umask 022

libraries=$(dirname "$(readlink -f "$0")")
# shellcheck source=scripts/lib/common.sh
. "$libraries/common.sh"
# shellcheck source=scripts/lib/tools.sh
. "$libraries/tools.sh"
# shellcheck source=scripts/lib/service.sh
. "$libraries/service.sh"
# shellcheck source=scripts/lib/settings.sh
. "$libraries/settings.sh"
# shellcheck source=scripts/lib/upgrade.sh
. "$libraries/upgrade.sh"

usage="usage: sudo install.sh [server|agent] [--no-start] [--offline]"
role="" starts=true
[ "${PROA_SKIP_START:-}" != true ] || starts=false
for argument in "$@"; do
  case $argument in
    server | agent) role=$argument ;;
    --no-start) starts=false ;;
    --offline) offline=true ;;
    -h | --help) echo "$usage" && exit ;;
    *) fail "unknown argument $argument" "$usage (proa's settings go in /etc/proa/config.yaml)" ;;
  esac
done

# Sets `new_folder` to the folder that has the executable.
prepare_release() {
  new_folder=$(dirname "$libraries")
  want_host_packages
  if [ -f "$new_folder/proa" ]; then
    install_wanted_packages
    return
  fi
  new_folder=$checkout/dist
  trap return_files_to_owner EXIT
  build_is_current || want_build_packages
  install_wanted_packages
  if ! build_is_current; then
    install_node_modules
    build
  fi
}

# A cluster runs without them, so a failure is a warning.
install_client() {
  local folder
  if has "$1"; then return; fi
  for folder in "$new_folder" "${PROA_TEST_TOOLS:-$checkout/.cache/tools}"; do
    if ! has "$1" && has_all "$folder" "$1"; then place "$folder" /usr/local/bin "$1"; fi
  done
  has "$1" || $offline || "fetch_$1" /usr/local/bin || true
  if has "$1"; then note_program "/usr/local/bin/$1"; else echo "warning: $1 is not installed; get it when you can" >&2; fi
}

say_how_to_use() {
  local kubeconfig=/etc/proa/proa.yaml
  if [ "$role" = agent ]; then
    printf '\nThis node has joined the cluster.\n'
  else
    cat <<END

The cluster is ready. To use it:

  sudo kubectl --kubeconfig $kubeconfig get nodes

Or without sudo, if you have no ~/.kube/config yet:

  mkdir -p ~/.kube && sudo install -m 600 -o "\$USER" $kubeconfig ~/.kube/config
  kubectl get nodes

To add a node, run the installer there with PROA_URL=https://THIS-HOST:6443, and
PROA_TOKEN set to what $data_directory/server/token holds.
END
  fi
  printf '\nIts log: sudo %s\n' "$(log_command)"
  has_systemd || echo "This host runs no systemd, so nothing starts proa after a reboot: run this script again then."
}

require_root_on_linux
choose_role
settings=$(render_settings)
prepare_release
install_client kubectl
[ "$role" = agent ] || install_client helm

if ! cmp -s "$new_folder/proa" "$executable" || [ -L "$executable" ]; then
  stage_executable
  if $starts && [ -x "$executable" ] && has_run; then begin_upgrade; fi
  say "Installing $executable"
  mv -f "$staged" "$executable"
  sync "$(dirname "$executable")"
fi
note_program "$executable"
save_settings "$settings"
install_unit
if ! $starts; then
  say "proa is installed and not started. It starts with the next boot, or when you run this again."
  exit
fi

data_directory=$(run_proa "$executable" data-dir)
start_service
if ! wait_until_ready; then
  show_log_end >&2
  if $is_upgrade; then roll_back; fi
  fail "$problem" "mend what the end of its log shows above (all of it: $(log_command)), and run this again"
fi
if $is_upgrade; then finish_upgrade; fi
say_how_to_use
