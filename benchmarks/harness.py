"""Running screenbot as a user would, and keeping each measurement as JSON for the tables and plots."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

from bot.store.run_folder import RunFolder

REPOSITORY = Path(__file__).resolve().parents[1]
RESULTS = REPOSITORY / "benchmarks" / "results"


@contextmanager
def started(*arguments, module="bot", at_start=""):
    """The process, in a scratch folder that is its `.folder`. Its last line of output is JSON.

    `at_start` is code that the process and each of its workers run first.
    """
    with tempfile.TemporaryDirectory(prefix="screenbot-benchmark-") as folder:
        Path(folder, ".env").touch()
        Path(folder, "sitecustomize.py").write_text(at_start)
        environment = {key: value for key, value in os.environ.items() if "TOKEN" not in key and key != "NOTIFY_URLS"}
        environment |= {"PYTHONPATH": f"{REPOSITORY}{os.pathsep}{folder}", "OMP_NUM_THREADS": "1"}
        command = [sys.executable, "-m", module, *map(str, arguments)]
        with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
            process.folder = Path(folder)
            try:
                yield process
            finally:
                process.terminate()


def result_of(process):
    output, _ = process.communicate()
    if process.returncode not in (0, 130):
        raise RuntimeError(f"{' '.join(process.args)} exited with status {process.returncode}")
    return json.loads(output.splitlines()[-1])


def screenbot(*arguments):
    with started(*arguments, "--json") as process:
        return result_of(process)


def curve_of(folder):
    """The step, score and second at which each episode ended."""
    return [[each["step"], each["score"], each["seconds"]] for each in RunFolder(Path(folder)).episodes()]


def reaching(curve, score, games=3):
    """The first point at which the mean of the last few games is the score or more, or None."""
    means = (
        (fmean(point[1] for point in curve[end - games : end]), curve[end - 1]) for end in range(games, len(curve) + 1)
    )
    return next((point for mean, point in means if mean >= score), None)


def save(name, result):
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.json").write_text(json.dumps(result) + "\n")


def load(pattern):
    return {path.stem: json.loads(path.read_text()) for path in sorted(RESULTS.glob(f"{pattern}.json"))}


def write_table(page, name, rows):
    """Replaces what lies between a page's `<!-- name -->` and `<!-- end -->`."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    lines.insert(1, "|" + "---|" * len(rows[0]))
    path = REPOSITORY / "docs" / page
    before, marker, rest = path.read_text().partition(f"<!-- {name} -->\n")
    path.write_text(before + marker + "\n".join(lines) + "\n" + rest[rest.index("<!-- end -->") :])
