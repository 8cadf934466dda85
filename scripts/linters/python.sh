#!/usr/bin/env bash
# flake8 for all Python, and strict types for the product, the scripts and the benchmark of real leaks.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../common.sh"

/usr/bin/python3 -m flake8 .

# One folder at a time, because modules in different folders may share a name. Debian's
# pluggy has no types, so neither has pytest.hookimpl.
sources 'userspace/*.py' 'deploy/*.py' 'scripts/*.py' 'tests/bench/real_leaks/*.py' | xargs dirname | sort -u | while read -r folder; do
  /usr/bin/python3 -m mypy --strict --allow-untyped-decorators --cache-dir build/mypy "$folder"/*.py
done
