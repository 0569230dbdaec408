# shellcheck shell=bash
# Fetches the files of the PostgreSQL test image, which images/postgres.ts completes. Needs common.sh and tools.sh.

# fetch_postgres_files FOLDER: makes postgres-files.tar of Debian 12's packages, unpacked and never run.
fetch_postgres_files() (
  [ ! -s "$1/postgres-files.tar" ] || exit 0
  want mmdebstrap mmdebstrap
  install_wanted_packages
  say "Fetching PostgreSQL's packages for its image"
  scratch=$(mktemp -d -p /var/tmp)
  trap 'rm -rf --one-file-system "$scratch"' EXIT
  mmdebstrap --quiet --mode=root --skip=chroot/mount --variant=extract --include=postgresql-15,busybox-static \
    bookworm "$scratch/root" "$(debian_mirror)" ||
    fail "cannot fetch PostgreSQL's packages" "mend what mmdebstrap reports above, and run this again"
  mkdir -p "$1"
  # The query compiler, Perl and the locales are three quarters of the size.
  tar -C "$scratch/root" --wildcards --exclude={'libLLVM*','libz3*',bitcode,'llvmjit*','*perl*',gconv,i18n,doc,man,locale} \
    --exclude=./{var,dev,proc,sys} -cf "$1/.postgres-files.tar.new" .
  sync "$1/.postgres-files.tar.new"
  mv -f "$1/.postgres-files.tar.new" "$1/postgres-files.tar"
)
