#!/usr/bin/env bash
# conda-forge's builds of an S3 server, and of the SQL engine that reads the shared store's tables.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../common.sh"

from_conda seaweedfs seaweedfs
from_conda duckdb duckdb-cli
