import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest


@pytest.fixture
def fixtures():
    """Files that released versions wrote. They are never made again."""
    return Path(__file__).parent / "fixtures"


@pytest.fixture
def files_limited_to():
    """Inside, the kernel refuses to grow any file past the size, as a full disk would."""
    resource = pytest.importorskip("resource", reason="Windows has no limit on file size")

    @contextmanager
    def limited(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limited


@pytest.fixture
def python():
    """Starts a script in another process, with its output piped."""
    children = []

    def start(script, *arguments):
        command = [sys.executable, "-u", "-c", script, *map(str, arguments)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        children.append(subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes))
        return children[-1]

    yield start
    for child in children:
        with child:
            child.kill()
