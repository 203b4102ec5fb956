import contextlib
import sys

import pytest

from tests.desktop.support import x_display

DESKTOPS = ["windows"] if sys.platform == "win32" else ["x11-bare", "x11-openbox"]


@pytest.fixture(scope="module", params=DESKTOPS)
def desktop(request):
    """Each kind of desktop in turn, as the user's own. Its value is the X display's name."""
    with contextlib.ExitStack() as stack:
        if request.param == "windows":
            yield None
            return
        name = stack.enter_context(x_display(manager=request.param == "x11-openbox")).name
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("DISPLAY", name)
        yield name
