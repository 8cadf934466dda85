#!/usr/bin/env bash
# conda-forge's build of actionlint, which checks the GitHub action and its example workflow.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"

prefix=$LEAKWATCH_TEST_CACHE/actionlint
[[ -x $prefix/bin/actionlint ]] && exit
command -v micromamba >/dev/null ||
  die "actionlint is fetched with micromamba. That is one file to put on PATH:" \
    "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
step "Fetching actionlint"
rm -rf "$prefix"
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge actionlint
