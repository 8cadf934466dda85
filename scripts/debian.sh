# shellcheck shell=bash
# Fetches packages of any Debian suite and architecture, and unpacks them without installing them. Each pair has
# package lists of its own in the cache, so the host's are never changed. Source common.sh first.

# The host's own mirror, if it is a Debian host.
debian_mirror() {
  local label=$1 usual=$2 own
  # shellcheck disable=SC2016
  own=$(apt-get indextargets --format '$(REPO_URI)' "Label: $label" | sed -n 1p)
  echo "${own:-$usual}"
}

# debian_apt SUITE ARCHITECTURE apt-get|apt-cache ARGUMENT...
debian_apt() {
  local suite=$1 state=$LEAKWATCH_TEST_CACHE/apt/$1-$2
  local signed='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
  local options=(-o "APT::Architecture=$2" -o "APT::Architectures=$2" -o APT::Sandbox::User=root
    -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null -o Dir::Etc::PreferencesParts=/dev/null
    -o "Dir::State::Lists=$state/lists" -o "Dir::State::Status=$state/status" -o "Dir::Cache=$state"
    -o Dir::Cache::PkgCache=pkgcache.bin -o Dir::Cache::SrcPkgCache=srcpkgcache.bin -o Debug::NoLocking=true)
  if [[ ! $(find "$state/updated" -mtime -1 2>/dev/null) ]]; then
    mkdir -p "$state"/{lists,archives}/partial
    : >"$state/status"
    {
      echo "deb $signed $(debian_mirror Debian http://deb.debian.org/debian) $suite main"
      [[ $suite != bookworm ]] ||
        echo "deb $signed $(debian_mirror Debian-Security http://deb.debian.org/debian-security) $suite-security main"
    } | sed "/ bookworm/ { p; s/^deb/deb-src/ }" >"$state/sources.list"
    apt-get "${options[@]}" update -qq --error-on=any >&2 || die "cannot fetch the package lists of Debian $suite"
    touch "$state/updated"
  fi
  "$3" "${options[@]}" "${@:4}"
}

# download_debian SUITE ARCHITECTURE FOLDER PACKAGE... leaves their .deb files in FOLDER, with those that they need.
download_debian() {
  mkdir -p "$3/partial"
  debian_apt "$1" "$2" apt-get install -qq --yes --download-only --no-install-recommends -o "Dir::Cache::Archives=$3" "${@:4}"
  rmdir "$3/partial"
}

# unpack_debian SUITE ARCHITECTURE FOLDER PACKAGE... makes a root of them, unless FOLDER is that root already.
# No package's scripts are run. The packages stay in FOLDER/packages.
unpack_debian() {
  local root=$3 package folder
  [[ $(cat "$root/.complete" 2>/dev/null) == "${*:4}" ]] && return
  step "Unpacking Debian $1 for $2 in $root"
  rm -rf "$root"
  for folder in bin sbin lib lib64; do
    mkdir -p "$root/usr/$folder"
    ln -s "usr/$folder" "$root/$folder"
  done
  download_debian "$1" "$2" "$root/packages" "${@:4}"
  for package in "$root"/packages/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar --extract --keep-directory-symlink --no-same-owner --directory "$root"
  done
  echo "${*:4}" >"$root/.complete"
}
