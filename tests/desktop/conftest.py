import sys

import pytest

from tests.desktop.support import x_display


@pytest.fixture(scope="module", params=["windows"] if sys.platform == "win32" else ["x11-bare", "x11-openbox"])
def display(request):
    """The name of each kind of X display in turn, or None on Windows."""
    if request.param == "windows":
        yield None
    else:
        with x_display(manager=request.param == "x11-openbox") as server:
            yield server.name


@pytest.fixture
def desktop(display, monkeypatch):
    """That display, as the user's own."""
    if display:
        monkeypatch.setenv("DISPLAY", display)
    return display
