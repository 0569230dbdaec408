#!/bin/sh
# Installs or upgrades proa from a checkout or a release archive, or when piped, from $PROA_RELEASE_URL.
# See docs/install.md. All is in functions, so that a download that is cut short runs nothing.
set -eu

fail() {
  printf 'error: %s\n  fix: %s\n' "$1" "$2" >&2
  exit 1
}

download() {
  if command -v curl >/dev/null; then
    curl -fsSL --retry 3 --connect-timeout 20 -o "$scratch/$1" "${PROA_RELEASE_URL%/}/$1"
  else
    wget -q -T 20 -t 3 -O "$scratch/$1" "${PROA_RELEASE_URL%/}/$1"
  fi || fail "cannot download $1" "check PROA_RELEASE_URL and the network, and that curl or wget is installed"
}

install_release() {
  [ -n "${PROA_RELEASE_URL:-}" ] ||
    fail "there is no checkout or release beside this script" "set PROA_RELEASE_URL to the folder that has SHA256SUMS"
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  trap 'exit 130' INT TERM
  release=proa-linux-$processor
  echo "==> Downloading $release.tar.gz"
  download SHA256SUMS
  download "$release.tar.gz"
  checksum=$(sha256sum <"$scratch/$release.tar.gz")
  tr -d '\r' <"$scratch/SHA256SUMS" | grep -qxF "${checksum%% *}  $release.tar.gz" ||
    fail "$release.tar.gz does not match SHA256SUMS" "check for a proxy or mirror that alters it; nothing was installed"
  tar --no-same-owner -xzf "$scratch/$release.tar.gz" -C "$scratch"
  bash "$scratch/$release/lib/installer.sh" "$@" </dev/null
}

main() {
  [ "$(uname -s)" = Linux ] || fail "proa runs on Linux only, not on $(uname -s)" "use a Linux machine or virtual machine"
  case $(uname -m) in
    x86_64) processor=x64 ;;
    aarch64 | arm64) processor=arm64 ;;
    *) fail "proa runs on x86-64 and arm64 only, not on $(uname -m)" "on a Raspberry Pi, install the 64-bit system" ;;
  esac
  [ "$(getconf LONG_BIT 2>/dev/null)" != 32 ] ||
    fail "this system is 32-bit, on a 64-bit kernel" "install the 64-bit system"
  libc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || libc="another C library"
  case $libc in
    "glibc 2."[0-2][0-9] | "glibc 2.3"[0-3] | another*)
      fail "proa needs glibc 2.34 or later, and this host has $libc" "use Debian 12, Ubuntu 22.04, RHEL 9 or a later one"
      ;;
  esac
  command -v bash >/dev/null || fail "the installer needs bash" "install the package bash"
  # Piped, $0 is the shell's name.
  case $0 in
    *.sh) installer=$(dirname "$(readlink -f "$0")")/lib/installer.sh ;;
    *) installer="" ;;
  esac
  if [ -f "$installer" ] && [ -z "${PROA_RELEASE_URL:-}" ]; then exec bash "$installer" "$@"; fi
  install_release "$@"
}

main "$@"
