# shellcheck shell=bash
# Shared by the scripts in this folder, which all work from the top of the repository.
set -euo pipefail
shopt -s nullglob
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Where the tools that the tests need, and that are not installed system-wide, are kept.
export LEAKWATCH_TEST_CACHE=${LEAKWATCH_TEST_CACHE:-$HOME/.cache/leakwatch-tests}

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

step() { printf '\n== %s (at %d s)\n' "$*" "$SECONDS"; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo env HOME="$HOME" PATH="$PATH:/usr/sbin:/sbin" LEAKWATCH_TEST_CACHE="$LEAKWATCH_TEST_CACHE" "$@"
  else
    die "'$1' needs root, and sudo is not installed: run this as root"
  fi
}

# configure FOLDER [OPTION...] keeps the generator of a folder that was configured before.
configure() {
  local generator=(-G Ninja)
  [[ -e $1/CMakeCache.txt ]] && generator=()
  cmake -S . -B "$1" "${generator[@]}" --log-level=WARNING "${@:2}"
}

# unpack_package NAME FOLDER unpacks a Debian package without installing it, so no service starts.
unpack_package() {
  mkdir -p "$2"
  (
    cd "$2"
    apt-get download -qq -o APT::Sandbox::User=root "$1" ||
      { as_root apt-get update -qq && apt-get download -qq -o APT::Sandbox::User=root "$1"; }
    dpkg-deb --extract ./*.deb .
    rm ./*.deb
  )
}

# from_conda FOLDER PACKAGE... installs conda-forge's packages in that folder of the tests' cache.
from_conda() {
  local prefix=$LEAKWATCH_TEST_CACHE/$1
  [[ -e $prefix/.complete ]] && return
  command -v micromamba >/dev/null ||
    die "the tests need ${*:2}, which micromamba fetches. That is one file to put on PATH:" \
      "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  step "Fetching ${*:2}"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${@:2}"
  touch "$prefix/.complete"
}

# sources PATTERN... lists the project's own files, in a clone or in an unpacked archive.
sources() {
  local pattern names=(-false)
  for pattern; do names+=(-o -path "./$pattern"); done
  find . \( -path './build*' -o -name .git -o -name node_modules \) -prune -o -type f \( "${names[@]}" \) -printf '%P\n' |
    sort
}
