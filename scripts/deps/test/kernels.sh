#!/usr/bin/env bash
# Debian's kernels for the QEMU guests, each with the modules that a guest needs to find its files.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"
PATH=$PATH:/usr/sbin:/sbin

drivers=(virtio_pci virtio_blk 9pnet_virtio 9p overlay crc32c_generic ext4)

# Numbered in the order that they must be loaded.
copy_modules() {
  local tree=$1 target=$2 release module index=100
  [[ -e $tree/lib ]] || ln -s usr/lib "$tree/lib"
  release=$(basename "$tree"/lib/modules/*)
  depmod --basedir "$tree" "$release"
  mkdir "$target"
  modprobe --dirname "$tree" --set-version "$release" --show-depends --all "${drivers[@]}" |
    awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
    while read -r module; do
      index=$((index + 1))
      xz --decompress --force --stdout "$module" >"$target/$index-$(basename "$module" .xz)"
    done
}

fetch_kernel() {
  local target=$LEAKWATCH_TEST_CACHE/kernels/$1 package work
  [[ -d $target ]] && return
  package=$(apt-cache depends "$2" | awk '$1 == "Depends:" { print $2; exit }')
  [[ $package ]] || die "apt does not know $2: enable bookworm-security, and run apt-get update"
  step "Fetching $package"
  work=$target.partial
  rm -rf "$work"
  unpack_package "$package" "$work/tree"
  copy_modules "$work/tree" "$work/modules"
  cp "$work"/tree/boot/vmlinuz-* "$work/vmlinuz"
  rm -rf "$work/tree"
  mv "$work" "$target"
}

fetch_kernel 6.1 linux-image-amd64
fetch_kernel 6.12 linux-image-6.12-amd64
