# shellcheck shell=bash
# Keeps what the installer was told, for the service and for its own next run. Needs common.sh and service.sh.

role_file=/etc/proa/install/role

# Sets `role`, unless it was given. A host keeps the one that it has.
choose_role() {
  local present=""
  if [ -e "$unit_file" ]; then present=$(sed -nE 's/^ExecStart=\S+ (server|agent)\b.*/\1/p' "$unit_file"); fi
  if [ -z "$present" ] && [ -s "$role_file" ]; then present=$(<"$role_file"); fi
  if [ -z "$role" ] && [ -n "${PROA_URL:-}" ] && ! grep -qs '^PROA_URL=' "$settings_file"; then role=agent; fi
  role=${role:-${present:-server}}
  [ "$role" = "${present:-$role}" ] ||
    fail "this host is installed as a proa $present, and cannot become a proa $role" 'run "sudo proa uninstall" first'
  [ -z "${PROA_URL:-}" ] || [ -n "$present${PROA_TOKEN:-}${PROA_TOKEN_FILE:-}" ] || grep -qrs '^token' /etc/proa/config.yaml* ||
    fail "PROA_URL is set without PROA_TOKEN" "set it to what /var/lib/proa/server/token holds on the server"
}

is_setting() {
  case $1 in
    PROA_TEST_* | PROA_MANIFESTS | PROA_RELEASE_URL | PROA_SKIP_* | PROA_READY_*) return 1 ;;
    PROA_* | CONTAINERD_* | HTTP_PROXY | HTTPS_PROXY | NO_PROXY | http_proxy | https_proxy | no_proxy) ;;
    *) return 1 ;;
  esac
}

# The saved variables, with ours over them. An empty one is dropped. systemd and bash read these quotes alike.
render_settings() {
  local name value lines=""
  [ ! -e "$settings_file" ] || lines=$(<"$settings_file")
  for name in $(compgen -e); do
    is_setting "$name" || continue
    value=${!name}
    [[ $value != *$'\n'* ]] || fail "$name has a line break" "set it to one line"
    lines=$(grep -v "^$name=" <<<"$lines" || true)
    # shellcheck disable=SC2001 # Where & stands for the match differs between releases of bash.
    [ -z "$value" ] || lines+=$'\n'"$name=\"$(sed 's/[\\"$`]/\\&/g' <<<"$value")\""
  done
  sed '/^$/d' <<<"$lines" | sort
}

save_settings() {
  write_file "$settings_file" 600 <<<"$1"
  write_file "$role_file" 644 <<<"$role"
}

# For `proa uninstall`, which removes only what the installer put there.
note_program() {
  mkdir -p /etc/proa/install
  grep -qxFs "$1" /etc/proa/install/programs || echo "$1" >>/etc/proa/install/programs
}
