# shellcheck shell=bash
# Runs `proa server` as a systemd unit, or detached where there is no systemd. Needs common.sh.

executable=/usr/local/bin/proa
unit_file=/etc/systemd/system/proa.service
pid_file=/run/proa-server.pid
log_file=/var/log/proa.log

has_systemd() { [ -d /run/systemd/system ]; }

server_is_running() {
  if has_systemd; then systemctl is-active --quiet proa; else detached_pid >/dev/null; fi
}

# An executable that has been replaced since the start shows as "PATH (deleted)".
server_is_current() {
  local pid
  if has_systemd; then pid=$(systemctl show --property=MainPID --value proa); else pid=$(detached_pid); fi
  [ "$(readlink "/proc/$pid/exe")" = "$executable" ]
}

# Leaves a server alone that already runs the installed executable. A restart restarts no pod.
start_server() {
  if has_systemd; then install_unit; fi
  if server_is_current; then return; fi
  say "Starting proa server"
  if has_systemd; then systemctl restart proa; else restart_detached; fi
}

log_command() {
  if has_systemd; then echo "journalctl -u proa"; else echo "less $log_file"; fi
}

show_log_end() {
  if has_systemd; then journalctl -u proa -n 20 --no-pager -o cat; else tail -n 20 "$log_file"; fi
}

install_unit() {
  if [ ! -e "$unit_file" ]; then
    cat >"$unit_file.new" <<END
[Unit]
Description=proa, Kubernetes in one executable
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart=$executable server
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
    # A power cut must not leave an empty unit, which systemd takes for a masked one.
    sync "$unit_file.new"
    mv "$unit_file.new" "$unit_file"
    systemctl daemon-reload
  fi
  systemctl enable --quiet proa
  sync "$(dirname "$unit_file")"{,/multi-user.target.wants}
}

# The number in the file may belong to another program by now.
detached_pid() {
  local pid
  pid=$(cat "$pid_file" 2>/dev/null) && [[ $(readlink "/proc/$pid/exe") == "$executable"?(" (deleted)") ]] && echo "$pid"
}

restart_detached() {
  local pid deadline=$((SECONDS + 60))
  if pid=$(detached_pid); then kill "$pid"; fi
  while server_is_running; do
    [ $SECONDS -lt $deadline ] || fail "the running proa server does not stop" "run \"kill -9 $pid\", and run this again"
    sleep 0.1
  done
  (
    umask 077
    : >>"$log_file"
  )
  env --chdir=/ PATH="$system_path" setsid "$executable" server </dev/null >>"$log_file" 2>&1 &
  pid=$!
  echo "$pid" >"$pid_file"
  # Until it has become proa, it would be taken for stopped.
  while kill -0 "$pid" 2>/dev/null && ! server_is_running; do sleep 0.01; done
}
