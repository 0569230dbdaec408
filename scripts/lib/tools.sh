# shellcheck shell=bash
# Fetches programs into a folder, without installing them. Needs common.sh.

conda_channel=https://conda.anaconda.org/conda-forge/linux-64

# Each is an archive's name and its SHA-256.
kubectl_package=(kubernetes-client-1.34.3-h6950dcc_0 1d64241b9bc5bd6513094543b98e19ce80918b9df392cee6e001aebaafadcc8e)
node_package=(kubernetes-node-1.34.3-h6950dcc_0 d1f62e267993e810823d9feecd9937b0295115d285a703e345630a9df4131c16)
server_package=(kubernetes-server-1.34.3-h6950dcc_0 631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907)
runc_package=(runc-1.4.1-hc050d84_0 6966bf948a415cb97c4858720245dfe7083d9ecbd3a5260671bb65f92c891250)
seccomp_package=(libseccomp-2.6.0-hb03c661_0 5702c323cc6e1b9327f4f2aad32269301a4189944cdc847ee3ac9d6f96694d24)
coredns_package=(coredns-1.8.4-ha8f183a_0.tar.bz2 c08a38880c25d4e5ac2be81f308530d3be55a25b7ee6cbeea67552a449273c7e)
traefik_package=(traefik-3.7.1-h1266ff2_0 3b807f754028a8c3df7e3f3abc88c441b33dc6d85601ec14faaca91b106a448a)
seaweedfs_package=(seaweedfs-4.18-hfc2019e_0 9267bfd6eaa3b3c0fd8278f28cca98b8f63c8593b1ab02b309aad26043445288)
helm_package=(kubernetes-helm-4.2.0-h519d9b9_0 3ffe57d53a8e727ac8c896efad0c2cd334bda2aa9d79332a0b63beccbbff693b)

# has_all FOLDER PROGRAM...
has_all() {
  local program
  for program in "${@:2}"; do [ -x "$1/$program" ] || return 1; done
}

# place FROM INTO PROGRAM...: by renaming, so that no interruption or power cut leaves half a program behind.
place() {
  local program
  for program in "${@:3}"; do
    install -D -m 755 "$1/$program" "$2/.$program.new"
    sync "$2/.$program.new"
    mv -f "$2/.$program.new" "$2/$program"
  done
  sync "$2"
}

# fetch_conda_programs ARCHIVE SHA256 FOLDER PROGRAM...: ARCHIVE has an ending only if it is in conda's older form.
fetch_conda_programs() (
  archive=$1 checksum=$2
  shift 2
  ! has_all "$@" || exit 0
  [ "$(uname -m)" = x86_64 ] ||
    fail "$archive is pinned for x86-64 only" "put this machine's build of ${*:2} in $1, and run this again"
  want_download_packages
  install_wanted_packages
  say "Fetching $archive"
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" || exit
  [[ $archive = *.tar.bz2 ]] || archive+=.conda
  curl -fsSL --retry 3 --connect-timeout 20 -o package "$conda_channel/$archive" ||
    fail "cannot download $archive" "check the network, or put ${*:2} in $1 yourself"
  sha256sum --check --status <<<"$checksum  package" ||
    fail "the download of $archive has the wrong checksum" "check for a proxy that alters it, and run this again"
  if [[ $archive = *.conda ]]; then unzip -p package 'pkg-*.tar.zst' | tar --zstd -x; else tar -xjf package; fi
  if [ -e "bin/$2" ]; then place bin "$@"; else place lib "$@"; fi
)

# fetch_published_program URL SUFFIX FOLDER PATH: checked against the checksum at URL and SUFFIX. PATH is in an archive.
fetch_published_program() (
  want_download_packages
  install_wanted_packages
  say "Fetching $1"
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" || exit
  curl -fsSL --retry 3 --connect-timeout 20 --fail-early -o "${1##*/}" "$1" -o checksum "$1$2" ||
    fail "cannot download $1" "check the network, or put ${4##*/} in $3 yourself"
  sha256sum --check --status <<<"$(head -c 64 checksum)  ${1##*/}" ||
    fail "the download of $1 has the wrong checksum" "check for a proxy that alters it, and run this again"
  if [[ $1 = *.tar.gz ]]; then tar -xzf "${1##*/}" "$4"; fi
  place "$(dirname "$4")" "$3" "${4##*/}"
)

fetch_kubectl() {
  if [ "$(uname -m)" = x86_64 ]; then
    fetch_conda_programs "${kubectl_package[@]}" "$1" kubectl
  elif ! has_all "$1" kubectl; then
    fetch_published_program https://dl.k8s.io/release/v1.34.3/bin/linux/arm64/kubectl .sha256 "$1" kubectl
  fi
}

fetch_helm() {
  if [ "$(uname -m)" = x86_64 ]; then
    fetch_conda_programs "${helm_package[@]}" "$1" helm
  elif ! has_all "$1" helm; then
    fetch_published_program https://get.helm.sh/helm-v4.2.0-linux-arm64.tar.gz .sha256sum "$1" linux-arm64/helm
  fi
}

debian_mirror() {
  local mirror
  # shellcheck disable=SC2016 # apt expands this, not the shell.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  echo "${mirror:-http://deb.debian.org/debian}"
}

# fetch_debian_programs RELEASE "PACKAGE..." FOLDER PROGRAM...: unpacked, not installed, so no service starts.
fetch_debian_programs() (
  release=$1
  read -ra packages <<<"$2"
  shift 2
  ! has_all "$@" || exit 0
  say "Fetching ${packages[*]} from Debian $release"
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" || exit
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(debian_mirror) $release main" >sources.list
  mkdir -p lists/partial
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$scratch/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" -o APT::Sandbox::User=root)
  { "${apt[@]}" update && "${apt[@]}" download "${packages[@]/%//$release}"; } ||
    fail "cannot download ${packages[*]}" "check the network, or put Debian $release's ${*:2} in $1 yourself"
  for package in ./*.deb; do dpkg-deb --extract "$package" unpacked; done
  place unpacked/usr/bin "$@"
)

# fetch_postgresql FOLDER: the system's own release, since it links to many of the system's libraries.
fetch_postgresql() (
  ! has_all "$1" initdb postgres || exit 0
  apt-get -qq -o DPkg::Lock::Timeout=300 update || true
  needs() { apt-cache depends --important "$1" | sed -n 's/^ *|\?Depends: //p'; }
  package=$(needs postgresql | grep -x 'postgresql-[0-9]*') ||
    fail "apt knows no PostgreSQL server" "put links to your own initdb and postgres in $1"
  # LLVM is large, and serves only to compile queries.
  for library in $(needs "$package" | grep '^lib' | grep -v llvm); do
    dpkg-query -W -f '${Status}' "$library" 2>/dev/null | grep -q ' installed' || want "$library" "$library"
  done
  install_wanted_packages
  say "Fetching $package"
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" || exit
  apt-get -qq -o APT::Sandbox::User=root download "$package" ||
    fail "cannot download $package" "check the network, or put links to your own initdb and postgres in $1"
  mkdir -p "$1"
  dpkg-deb --extract ./*.deb "$1/postgresql"
  sync -f "$1"
  # Each program finds its other files from where it really is.
  ln -sfr "$1/postgresql/usr/lib/postgresql/${package#*-}"/bin/{initdb,postgres} "$1"
)

# fetch_test_tools FOLDER: test/support/tools.ts lists the same programs.
fetch_test_tools() {
  fetch_kubectl "$1"
  fetch_helm "$1"
  fetch_conda_programs "${node_package[@]}" "$1" kubeadm kubelet kube-proxy
  fetch_conda_programs "${server_package[@]}" "$1" kube-apiserver kube-controller-manager kube-scheduler
  # The API server needs etcd 3.5.13, and Debian 12 and conda-forge have 3.4.
  fetch_debian_programs trixie "etcd-server etcd-client docker-registry prometheus" "$1" \
    etcd etcdctl docker-registry prometheus
  fetch_postgresql "$1"
}

fetch_s3_server() { fetch_conda_programs "${seaweedfs_package[@]}" "$1" weed; }

fetch_arm64_emulator() { fetch_debian_programs trixie qemu-user "$1" qemu-aarch64; }

# fetch_replacements FOLDER: what users run in place of the built-in DNS and ingress.
fetch_replacements() {
  fetch_conda_programs "${coredns_package[@]}" "$1" coredns
  fetch_conda_programs "${traefik_package[@]}" "$1" traefik
}

# Pods in user namespaces need runc 1.2. Debian 13's is older, and Debian 14's needs a newer C library than 12 has.
fetch_runc() {
  fetch_conda_programs "${seccomp_package[@]}" "$1" libseccomp.so.2
  fetch_conda_programs "${runc_package[@]}" "$1" runc
  # The program has a long placeholder for its library's folder, which conda would fill in.
  folder=$1 perl -0777 -pi -e 's{/home/conda/[^\0]*_placehold[^\0]*}{pack "a" . length $&, $ENV{folder}}e' "$1/runc"
}

# fetch_containerds FOLDER: the releases after Debian 12's 1.6. Sets PROA_TEST_CONTAINERDS, unless that is set.
fetch_containerds() {
  [ -z "${PROA_TEST_CONTAINERDS:-}" ] || return 0
  local programs=(containerd containerd-shim-runc-v2 ctr)
  fetch_debian_programs trixie containerd "$1/containerd-1.7" "${programs[@]}"
  fetch_debian_programs forky containerd "$1/containerd-2" "${programs[@]}"
  fetch_runc "$1/containerd-2"
  export PROA_TEST_CONTAINERDS=$1/containerd-1.7:$1/containerd-2
}
