import pytest

from tests.desktop.support import needs
from tests.web.person import PATIENCE_MS, chromium


@pytest.fixture(scope="module")
def browser():
    needs("chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Any script error fails the test, as does a request for anything but the page's own server."""
    page = browser.new_page(viewport={"width": 1280, "height": 860})
    page.set_default_timeout(PATIENCE_MS)
    errors, servers = [], set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: servers.add(request.url.split("/")[2]))
    yield page
    page.close()
    assert errors == []
    assert len(servers) == 1
