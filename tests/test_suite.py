"""The learning suite reaches into the agent by name, so a rename can break it unseen."""

import subprocess
import sys
from pathlib import Path

TRY_EACH = """
from benchmarks.suite.ablations import ABLATIONS
from benchmarks.suite.catalog import FOR_ABLATIONS, GROUPS

for name, ablation in ABLATIONS.items():
    with ablation.patch:
        assert set(ablation.games) <= {*GROUPS["all"], *FOR_ABLATIONS}, name
"""


def test_each_ablation_replaces_something_that_exists_in_games_that_the_suite_has():
    # In a process of its own, because the import sets SDL's dummy driver, which would hide other tests' windows.
    result = subprocess.run(
        [sys.executable, "-c", TRY_EACH], cwd=Path(__file__).parents[1], capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
