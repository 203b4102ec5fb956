#!/usr/bin/env bash
# Sets everything up and runs the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh --dev
# More workers than two cores, because many tests mostly wait for a game.
exec .venv/bin/pytest -q -n 3 --dist worksteal "$@"
