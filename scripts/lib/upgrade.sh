# shellcheck shell=bash
# shellcheck disable=SC2154 # installer.sh and service.sh set these.
# Replaces a proa that has run, and puts it back with its data if the new one does not get ready.

is_upgrade=false
staged=$(dirname "$executable")/.proa.new
previous=$(dirname "$executable")/.proa.previous

# Beside its place, where it can be tried even if /tmp forbids running programs.
stage_executable() {
  mkdir -p "$(dirname "$staged")"
  rm -f "$staged"
  # dpkg never writes into a file, so the package's can be shared.
  { is_package && ln "$new_folder/proa" "$staged" 2>/dev/null; } || install -m 755 "$new_folder/proa" "$staged"
  sync "$staged"
  "$staged" --version >/dev/null && return
  rm "$staged"
  fail "the new proa does not run on this host" "use the release for this processor; nothing was changed"
}

has_run() {
  data_directory=$(run_proa "$staged" data-dir) || fail "cannot read proa's settings" "mend what is reported above"
  saved=$data_directory/upgrade/before
  [ -e "$data_directory/server/tls" ] || [ -e "$data_directory/agent/identity.json" ]
}

# The store with the keys that open it, as paths below the data directory. Snapshots and manifests stay as they are.
list_state() (
  cd "$1" || exit
  shopt -s nullglob
  for path in server/db/* server/{cred,tls,token,node-token,agent-token} agent/identity.json; do
    case $path in server/db/snapshots | server/db/old-* | server/db/reserve) continue ;; esac
    [ ! -e "$path" ] || echo "$path"
  done
)

# copy_state FROM INTO
copy_state() {
  local path
  for path in $(list_state "$1"); do
    mkdir -p "$2/$(dirname "$path")" && cp -a --reflink=auto "$1/$path" "$2/$path" || return
  done
  sync -f "$2"
}

# Other servers have seen what one of several has written, so its data must never go back by itself.
has_own_store() {
  local database=$data_directory/server/db
  [ "$role" = agent ] || { [ -e "$database/state.db" ] && [ ! -e "$database/raft.log" ]; }
}

# The first releases had no snapshots.
saves_snapshots() { [ "$role" = server ] && [[ $("$1" --help) == *etcd-snapshot* ]]; }

begin_upgrade() {
  # A stopped server may not be able to save one, and an upgrade may be its cure.
  if service_is_running && saves_snapshots "$executable"; then
    say "Saving a snapshot"
    run_proa "$executable" etcd-snapshot save --name before-upgrade ||
      fail "cannot save a snapshot" 'mend what is reported above, or stop proa to upgrade without one; nothing was changed'
  fi
  say "Stopping the old proa; pods keep running"
  stop_service
  rm -rf --one-file-system "$saved"
  mkdir -p "$saved"
  chmod 700 "$(dirname "$saved")"
  if has_own_store && ! copy_state "$data_directory" "$saved"; then
    rm -rf --one-file-system "$saved"
    start_service
    fail "cannot copy the cluster's data" "make room in $data_directory, and run this again; the old proa runs on"
  fi
  local file
  for file in "$drop_in" "$settings_file"; do [ ! -e "$file" ] || cp -a "$file" "$saved/"; done
  ln -f "$executable" "$previous"
  is_upgrade=true
}

finish_upgrade() { rm -rf --one-file-system "$previous" "$(dirname "$saved")"; }

# A newer proa may have encrypted Secrets or changed the store's format, so the old one gets its own data back.
put_data_back() {
  local path snapshot failed=$data_directory/upgrade/failed
  rm -rf --one-file-system "$failed"
  for path in $(list_state "$data_directory"); do
    mkdir -p "$failed/$(dirname "$path")"
    mv "$data_directory/$path" "$failed/$path"
  done
  copy_state "$saved" "$data_directory"
  echo "What the new proa had written is in $failed." >&2
  saves_snapshots "$executable" || return 0
  # A restore moves the revision past any that the new proa gave out, so that every watcher lists again.
  { run_proa "$executable" etcd-snapshot save --name rolled-back --etcd-s3=false --etcd-snapshot-dir "$saved/snapshot" &&
    snapshot=$(echo "$saved"/snapshot/rolled-back-*) &&
    run_proa "$executable" etcd-snapshot restore --etcd-s3=false "$snapshot"; } >/dev/null ||
    echo "warning: revisions have gone back, so restart the agents and other clients that watch" >&2
}

roll_back() {
  local cause=$problem file
  say "Rolling back"
  stop_service
  mv -f "$previous" "$executable"
  for file in "$drop_in" "$settings_file"; do
    if [ -e "$saved/${file##*/}" ]; then cp -a "$saved/${file##*/}" "$file"; else rm -f "$file"; fi
  done
  if [ -n "$(list_state "$saved")" ]; then
    put_data_back
  else
    echo "The store is shared, and stays as it is. If the old proa cannot read it, restore the snapshot before-upgrade." >&2
  fi
  sync
  if has_systemd; then systemctl daemon-reload; fi
  # Only a proa that was installed with settings announces that it is ready.
  [ -e "$settings_file" ] || announces=false
  start_service
  wait_until_ready || fail "$cause, and after the roll-back $problem" "see its log ($(log_command)); its data is also in $saved"
  rm -rf --one-file-system "$saved"
  fail "the upgrade was rolled back: $cause" "the old proa runs again; mend what the new one's log shows above, and run this again"
}
