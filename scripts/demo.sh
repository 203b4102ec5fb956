#!/usr/bin/env bash
# Sets everything up and runs the demo. Arguments go to `screenbot demo`.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh
exec .venv/bin/screenbot demo "$@"
