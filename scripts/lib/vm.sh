# shellcheck shell=bash
# Builds the disk image of the virtual machine in test/support/vm. Needs common.sh and tools.sh.

vm_packages=(
  linux-image-amd64 tiny-initramfs kmod systemd systemd-sysv dbus apparmor
  containerd runc crun containernetworking-plugins nftables iptables conntrack iproute2
  mount e2fsprogs procps curl openssl libstdc++6
)

# Drivers for hardware that it lacks are most of the kernel's size.
vm_left_out=(
  '/usr/share/doc/*' '/usr/share/man/*' '/usr/share/locale/*' '/lib/modules/*/kernel/sound/*'
  '/lib/modules/*/kernel/drivers/'{gpu,iio,infiniband,media,scsi,staging,usb,net/ethernet,net/wireless}'/*'
)

# Emulation makes each of these cost seconds, and no test needs them.
vm_masked_units=(
  getty.target serial-getty@.service systemd-logind.service timers.target ldconfig.service e2scrub_reap.service
  systemd-journal-catalog-update.service systemd-update-utmp.service systemd-random-seed.service modprobe@.service
  sys-kernel-debug.mount sys-kernel-tracing.mount
)

want_vm_packages() {
  want qemu-system-x86 qemu-system-x86_64
  want qemu-utils qemu-img
  want mmdebstrap mmdebstrap
  want e2fsprogs mkfs.ext4
}

# build_vm_image FOLDER: makes root.qcow2, vmlinuz and initrd, unless this version of this file has.
build_vm_image() (
  recipe=$(sha256sum <"${BASH_SOURCE[0]}")
  [ "$(cat "$1/recipe" 2>/dev/null)" != "$recipe" ] || exit 0
  say "Building the virtual machine's image"
  scratch=$(mktemp -d -p /var/tmp)
  trap 'rm -rf --one-file-system "$scratch"' EXIT
  root=$scratch/root
  mkdir -p "$scratch/seed/etc/tiny-initramfs"
  echo "AUTO_MODULES=no MICROCODE=no INCLUDE_MODULES=virtio_pci,virtio_blk,crc32c_generic,ext4" \
    >"$scratch/seed/etc/tiny-initramfs/tiny-initramfs.conf"
  # With no /proc or /sys in there, no package's script can touch the machine's kernel.
  mmdebstrap --quiet --mode=root --skip=chroot/mount --architectures=amd64 --variant=apt \
    --include="${vm_packages[*]}" "${vm_left_out[@]/#/--dpkgopt=path-exclude=}" \
    --setup-hook="sync-in $scratch/seed /" \
    bookworm "$root" "$(debian_mirror)" ||
    fail "cannot build the virtual machine's image" "mend what mmdebstrap reports above, and run this again"
  configure_vm_root "$root"

  mkdir -p "$1"
  rm -f "$1/recipe"
  mv "$root"/boot/initrd.img-* "$1/initrd"
  mv "$root"/boot/vmlinuz-* "$1/vmlinuz"
  mkfs.ext4 -q -d "$root" "$scratch/root.raw" 20G >/dev/null
  qemu-img convert -f raw -O qcow2 "$scratch/root.raw" "$1/root.qcow2"
  echo "$recipe" >"$1/recipe"
)

# configure_vm_root FOLDER: all that depends on a test comes from a script in the folder that qemu shares.
configure_vm_root() {
  local unit units=$1/etc/systemd/system
  for unit in "${vm_masked_units[@]}"; do ln -sf /dev/null "$units/$unit"; done
  rm "$units/multi-user.target.wants/containerd.service"
  # AppArmor would compile Debian's two profiles at each first boot.
  rm "$1"/etc/apparmor.d/{lsb_release,nvidia_modprobe}
  cat >"$units/test-agent.service" <<END
[Unit]
Description=The tests' way in
Before=network-online.target

[Service]
ExecStartPre=mount --mkdir -t 9p -o trans=virtio,msize=512000 exchange /run/exchange
ExecStartPre=sh -e /run/exchange/set-up.sh
ExecStart=sh /run/exchange/agent.sh
StandardOutput=file:/dev/console
TimeoutStartSec=infinity
TasksMax=infinity
END
  ln -s ../test-agent.service "$units/multi-user.target.wants/"
  # These would mark the first boot as one after an update.
  touch "$1/etc/.updated" "$1/var/.updated"
}
