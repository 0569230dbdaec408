# shellcheck shell=bash
# What install.sh and test.sh share. Every step skips what is already there, and then needs no network.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
system_path=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
PATH=$PATH:$system_path

say() { echo "==> $*"; }

# fail PROBLEM FIX
fail() {
  printf 'error: %s\n  fix: %s\n' "$1" "$2" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

require_root_on_linux() {
  [ "$(uname -s)" = Linux ] || fail "proa runs on Linux only" "use a Linux machine or virtual machine"
  [ "$(id -u)" = 0 ] || fail "this script needs root" "run it with sudo"
}

wanted_packages=()
offline=false

# want PACKAGE PROGRAM: notes the package unless the program is there, whichever package brought it.
want() { has "$2" || wanted_packages+=("$1"); }

# Asking by program leaves Docker's containerd.io, which conflicts with Debian's containerd and runc, in place.
want_host_packages() {
  want containerd containerd
  want ctr ctr
  want runc runc
  want nftables nft
  want iptables iptables
  want conntrack conntrack
  want iproute2 ip
  want mount mount
  has /opt/cni/bin/bridge || has /usr/libexec/cni/bridge || want containernetworking-plugins /usr/lib/cni/bridge
  # Most hosts do without it, so it never holds up an upgrade or an offline install.
  [ ${#wanted_packages[@]} = 0 ] || $offline || want ethtool ethtool
}

want_build_packages() {
  has_node_modules || want npm npm
  want gcc gcc
}

want_download_packages() {
  want curl curl
  has update-ca-trust || want ca-certificates update-ca-certificates
  want unzip unzip
  want zstd zstd
}

# package_name MANAGER PACKAGE: packages are wanted by Debian's names.
package_name() {
  case $1:$2 in
    dnf:conntrack | zypper:conntrack | pacman:conntrack) echo conntrack-tools ;;
    dnf:mount | zypper:mount | pacman:mount) echo util-linux ;;
    zypper:containernetworking-plugins | pacman:containernetworking-plugins) echo cni-plugins ;;
    dnf:iproute2) echo iproute ;;
    dnf:iptables) echo iptables-nft ;;
    zypper:ctr) echo containerd-ctr ;;
    *:ctr) echo containerd ;;
    *) echo "$2" ;;
  esac
}

# install_packages MANAGER NAME...: none may remove a package to make room.
install_packages() {
  case $1 in
    apt-get)
      local apt=(apt-get -qq -o DPkg::Lock::Timeout=300)
      # One broken source fails the update, though the others may have all that we need.
      "${apt[@]}" update || true
      DEBIAN_FRONTEND=noninteractive "${apt[@]}" install -y --no-install-recommends --no-remove "${@:2}"
      ;;
    dnf) dnf -q install -y "${@:2}" ;;
    zypper) zypper --non-interactive --quiet install --no-recommends "${@:2}" ;;
    pacman) pacman -S --needed --noconfirm "${@:2}" ;;
  esac
}

install_wanted_packages() {
  [ ${#wanted_packages[@]} -gt 0 ] || return 0
  local manager package names
  for manager in apt-get dnf zypper pacman none; do if has $manager; then break; fi; done
  mapfile -t names < <(for package in "${wanted_packages[@]}"; do package_name $manager "$package"; done | sort -u)
  if $offline; then fail "these packages are missing: ${names[*]}" "install them, and run this again"; fi
  [ $manager != none ] ||
    fail "these are missing, and there is no apt-get, dnf, zypper or pacman: ${names[*]}" "install your distribution's equivalents"
  say "Installing ${names[*]}"
  install_packages $manager "${names[@]}" </dev/null >/dev/null ||
    fail "cannot install ${names[*]}" "mend what $manager reports above, and run this again"
  wanted_packages=()
}

# npm writes its own record last, so one that is no older than the lock file means a whole, current install.
has_node_modules() {
  local record=$checkout/node_modules/.package-lock.json
  [ -x "$checkout/node_modules/.bin/node" ] && [ -f "$record" ] && [ ! "$checkout/package-lock.json" -nt "$record" ]
}

# Debian's npm only fetches a current Node and npm, which do the rest. By itself it silently leaves out
# native packages that want a newer Node, and the link node_modules/.bin/node.
clean_install() (
  cd "$checkout" || exit
  scratch=$(mktemp -d) || exit
  trap 'rm -rf "$scratch"' EXIT
  package=node-linux-$(node -p process.arch)
  version=$(node -p 'require("./package.json").optionalDependencies[process.argv[1]]' "$package")
  quietly=(--no-audit --no-fund --no-update-notifier --loglevel=error)
  npm install --prefix "$scratch" --ignore-scripts "${quietly[@]}" "$package@$version" npm@11.19.1 >/dev/null &&
    PATH=$scratch/node_modules/.bin:$PATH npm ci --include=dev --include=optional "${quietly[@]}" &&
    ln -sf "../$package/bin/node" node_modules/.bin/node
)

install_node_modules() {
  if ! has_node_modules; then
    say "Installing npm packages"
    clean_install || fail "cannot install the npm packages" "mend what npm reports above, and run this again"
  fi
  PATH=$checkout/node_modules/.bin:$PATH
}

build_is_current() (
  cd "$checkout" || exit
  [ -x dist/proa ] && [ -z "$(find cmd internal images scripts package-lock.json -newer dist/proa -print -quit)" ]
)

# What `npm run build` does, for a host that has node_modules but no npm.
build() {
  say "Building dist/proa"
  (cd "$checkout" && node scripts/build.ts)
}

# What root made in a user's checkout would block that user's next build.
return_files_to_owner() {
  [ ! -O "$checkout" ] || return 0
  local made
  for made in node_modules dist .cache; do
    [ ! -e "$checkout/$made" ] || chown -R -h --reference="$checkout" "$checkout/$made"
  done
}
