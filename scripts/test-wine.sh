#!/bin/sh
# Runs the desktop tests on the Windows back end: Windows Python, under Wine, on a virtual display.
#
#   scripts/test-wine.sh                                  the tests
#   scripts/test-wine.sh -m pytest tests/store            any other arguments for Python
#
# Needs Debian's wine, wine64, xvfb, xauth and binutils, with micromamba and uv on the PATH.
# The first run fills the folder below with about 3 GB.
set -eu

cd "$(dirname "$0")/.."
for program in wine xvfb-run ld micromamba uv; do
    command -v "$program" >/dev/null || { echo "$0 needs $program." >&2; exit 2; }
done

work="${XDG_CACHE_HOME:-$HOME/.cache}/screenbot-wine"
export WINEPREFIX="$work/prefix" WINEDEBUG=-all
# No installers or debugger may wait for a click. NumPy needs functions that only Microsoft's C library has.
export WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe=;ucrtbase=n,b"
unset PYTHONDONTWRITEBYTECODE  # compiling torch anew in each process takes minutes
export KMP_AFFINITY=disabled  # torch's OpenMP otherwise asks about NUMA nodes, which Wine cannot answer
export WINEPATH="Z:$work/python;Z:$work/python/Library/bin" PYTHONPATH="Z:$PWD" PYTHONPYCACHEPREFIX="Z:$work/bytecode"

[ -f "$work/python/python.exe" ] ||
    micromamba create --yes --quiet --platform win-64 --channel conda-forge --prefix "$work/python" python=3.11
uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.11 \
    --target "$work/python/Lib/site-packages" --requirements pyproject.toml torch==2.13.0 hypothesis pytest pytest-timeout
[ -d "$WINEPREFIX" ] || xvfb-run --auto-servernum sh -c 'wine winecfg -v win10 && wineserver --wait'

# Packages written in Rust, such as pydantic's core, need a library that Wine 8 lacks. This one forwards to its twin.
random_library="$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
if [ ! -f "$random_library" ]; then
    printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$work/random.def"
    ld -m i386pep --shared --entry 0 -o "$random_library" "$work/random.def"
fi

[ $# -gt 0 ] || set -- -m pytest -p no:cacheprovider tests/desktop/test_contract.py tests/desktop/test_processes.py
# Wine's server must end before its display does. Windows Python cannot start on some kinds of Unix stream,
# so all three are pipes.
xvfb-run --auto-servernum --server-args="-screen 0 1280x1024x24" bash -c '
    set -o pipefail
    trap "wineserver --kill" EXIT
    : | wine "$@" 2>&1 | cat' wine "$work/python/python.exe" "$@"
