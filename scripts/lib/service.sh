# shellcheck shell=bash
# shellcheck disable=SC2154 # installer.sh sets `role` and `data_directory`.
# Runs proa as a systemd unit, or detached where there is no systemd. Needs common.sh.

is_package() { [ "${DPKG_MAINTSCRIPT_PACKAGE:-}" = proa ]; }

executable=/usr/local/bin/proa
if [ ! -e "$executable" ] && { is_package || [ -e /usr/bin/proa ]; }; then executable=/usr/bin/proa; fi
# internal/agent/teardown removes these.
units=/etc/systemd/system
unit_file=$units/proa.service
drop_in=$unit_file.d/10-install.conf
settings_file=/etc/proa/service.env
pid_file=/run/proa-server.pid
ready_file=/run/proa-server.ready
log_file=/var/log/proa.log

ready_timeout_seconds=${PROA_READY_SECONDS:-300}
has_changed=false announces=true

has_systemd() { [ -d /run/systemd/system ]; }

# write_file PATH MODE: from stdin, whole or not at all. systemd would take an empty unit for a masked one.
write_file() {
  mkdir -p "$(dirname "$1")"
  (umask 077 && cat >"$1.new")
  if cmp -s "$1.new" "$1"; then
    rm "$1.new"
    return
  fi
  chmod "$2" "$1.new"
  sync "$1.new"
  mv "$1.new" "$1"
  sync "$(dirname "$1")"
  has_changed=true
}

# run_proa EXECUTABLE ARGUMENT...: with the service's environment in place of ours.
run_proa() { (exec_proa "$@"); }

exec_proa() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  exec env -i --chdir=/ PATH="$system_path" HOME=/root bash -c 'set -a; [ ! -e "$0" ] || . "$0"; exec "$@"' "$settings_file" "$@"
}

# The unit is written once, and is then the operator's. What changes with proa is in the drop-in.
install_unit() {
  [ -d "$units" ] || return 0
  [ -e "$unit_file" ] || write_file "$unit_file" 644 <<END
[Unit]
Description=proa, Kubernetes in one executable
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
ExecStart=$executable $role
Restart=always
RestartSec=5
# Containers outlive proa, and their cgroups are containerd's to manage.
KillMode=process
Delegate=yes
TasksMax=infinity
LimitNOFILE=1048576

[Install]
WantedBy=multi-user.target
END
  write_file "$drop_in" 644 <<END
# The installer replaces this file. Make your own changes with "systemctl edit proa".
[Unit]
After=remote-fs.target

[Service]
Type=notify
NotifyAccess=all
EnvironmentFile=-$settings_file
ExecStop=-$executable stop --pods-if-host-stops
TimeoutStartSec=infinity
TimeoutStopSec=120
END
  write_file "$units/cri-containerd-.scope.d/10-proa.conf" 644 <<END
# At a shutdown, systemd leaves the containers alone until proa has stopped them in order.
[Unit]
Before=proa.service
END
  # What "systemctl enable" does, also in an image whose systemd is not running.
  mkdir -p "$units/multi-user.target.wants"
  ln -sf "$unit_file" "$units/multi-user.target.wants/"
  sync "$units/multi-user.target.wants"
  if has_systemd && $has_changed; then systemctl daemon-reload; fi
}

unit_property() { systemctl show --property="$1" --value proa; }

# The number in the file may belong to another program by now.
service_pid() {
  local pid
  if has_systemd; then pid=$(unit_property MainPID); else pid=$(cat "$pid_file" 2>/dev/null); fi
  [[ $(readlink "/proc/$pid/exe") == "$executable"?(" (deleted)") ]] && echo "$pid"
}

service_is_running() { service_pid >/dev/null; }

stop_service() {
  if has_systemd; then
    [ ! -e "$unit_file" ] || systemctl stop proa
    return
  fi
  local pid deadline=$((SECONDS + 60))
  if pid=$(service_pid); then kill "$pid"; fi
  while service_is_running; do
    [ $SECONDS -lt $deadline ] || kill -9 "$pid"
    sleep 0.1
  done
}

# Leaves a proa alone that runs the installed executable and settings. A restart restarts no pod.
start_service() {
  local pid
  if ! $has_changed && pid=$(service_pid) && [ "/proc/$pid/exe" -ef "$executable" ]; then return; fi
  say "Starting proa $role"
  stop_service
  if has_systemd; then
    systemctl start --no-block proa
    return
  fi
  (umask 077 && : >>"$log_file")
  rm -f "$ready_file"
  exec_proa env NOTIFY_FILE="$ready_file" setsid "$executable" "$role" </dev/null >>"$log_file" 2>&1 &
  echo $! >"$pid_file"
}

has_failed() {
  if has_systemd; then
    [[ $(unit_property SubState) == @(auto-restart*|failed) ]]
  else
    [ ! -e "/proc/$(<"$pid_file")" ]
  fi
}

ask() { kubectl --kubeconfig="$1" --request-timeout=10s "${@:2}" 2>/dev/null; }

is_ready() {
  local kubeconfig=$data_directory/server/cred/admin.kubeconfig
  if has_systemd; then systemctl is-active --quiet proa; else ! $announces || [ -e "$ready_file" ]; fi || return
  if [ "$role" = agent ] || ! has kubectl; then return 0; fi
  [ -e "$kubeconfig" ] || kubeconfig=/etc/proa/proa.yaml
  ask "$kubeconfig" get --raw /readyz >/dev/null || return
  # A server may be no node.
  [ -S /var/lib/kubelet/device-plugins/kubelet.sock ] || return 0
  [[ $(ask "$kubeconfig" get nodes -o 'jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}') == *True* ]]
}

# A failure sets `problem`.
wait_until_ready() {
  local start=$SECONDS
  problem="proa $role has stopped"
  until is_ready; do
    if has_failed; then return 1; fi
    if [ $((SECONDS - start)) -ge "$ready_timeout_seconds" ]; then
      problem="proa $role is not ready after $ready_timeout_seconds s"
      return 1
    fi
    # On a slow machine, asking often would take the processor from what we wait for.
    if [ $((SECONDS - start)) -lt 8 ]; then sleep 0.2; else sleep 2; fi
  done
}

log_command() {
  if has_systemd; then echo "journalctl -u proa"; else echo "less $log_file"; fi
}

show_log_end() {
  if has_systemd; then journalctl -u proa -n 20 --no-pager -o cat; else tail -n 20 "$log_file"; fi
}
