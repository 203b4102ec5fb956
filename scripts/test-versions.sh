#!/usr/bin/env bash
# Checks the versions that pyproject.toml allows.
#
#   scripts/test-versions.sh wheels    wheels alone resolve, for each system and each Python
#   scripts/test-versions.sh lowest    the quick tests, on the lowest version of each dependency
#   scripts/test-versions.sh newest    the quick tests, on the newest
#
# With no argument it does all three. Run `scripts/setup.sh --dev` first, for the system's packages.
# Each environment takes about 7 GB, and is kept for the next time. UV_TORCH_BACKEND=cpu makes them far smaller.
set -euo pipefail
cd "$(dirname "$0")/.."

work="${XDG_CACHE_HOME:-$HOME/.cache}/screenbot-versions"
[ -x "$work/tools/bin/uv" ] || { python3 -m venv "$work/tools" && "$work/tools/bin/pip" install --quiet uv; }
uv() { "$work/tools/bin/uv" --quiet --native-tls "$@"; }
read -r oldest too_new < <(sed -nE 's/^requires-python = ">=3\.([0-9]+),<3\.([0-9]+)".*/\1 \2/p' pyproject.toml)

wheels() {
    for minor in $(seq "$oldest" $((too_new - 1))); do
        for system in x86_64-pc-windows-msvc aarch64-apple-darwin x86_64-manylinux_2_28; do
            MACOSX_DEPLOYMENT_TARGET=14.0 uv pip compile pyproject.toml --only-binary :all: \
                --python-version "3.$minor" --python-platform "$system" --output-file "$work/3.$minor-$system.txt" --upgrade
            echo "Wheels resolve for Python 3.$minor on $system."
        done
    done
}

# The quick tests are those that start no real game from Debian and learn nothing for long.
quick_tests() {
    local python="$work/$1/bin/python"
    uv venv --allow-existing --python "$3" "$work/$1"
    uv pip install --python "$python" --only-binary :all: --upgrade --resolution "$2" --requirement pyproject.toml
    uv pip install --python "$python" --no-deps --editable .
    uv pip install --python "$python" hypothesis matplotlib playwright pytest pytest-timeout pytest-xdist
    "$python" -m pytest -q -rfEs -n 2 -p no:cacheprovider \
        tests/{alerts,core,nets,practice,store,tracking,vision} tests/cli/test_{commands,doctor}.py \
        tests/agents/test_{algorithms,devices,policy,released_models,settings}.py \
        tests/desktop/test_contract.py tests/envs/test_{gym_env,profile,socket_env}.py \
        tests/runtime/test_live.py tests/web/test_{server,toml_edits}.py
}

[ $# -gt 0 ] || set -- wheels lowest newest
for part in "$@"; do
    case "$part" in
        wheels) wheels ;;
        lowest) quick_tests lowest lowest-direct "3.$oldest" ;;
        newest) quick_tests newest highest "${NEWEST_PYTHON:-3.$((too_new - 1))}" ;;
        *) echo "$0 takes wheels, lowest or newest, and not $part." >&2; exit 2 ;;
    esac
done
