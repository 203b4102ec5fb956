import pytest

from bot.core.keys import KEY_NAMES, MOUSE_BUTTONS
from bot.desktop.macos import keycodes as macos
from bot.desktop.scan_codes import SCAN_CODES
from bot.desktop.x11 import keycodes as x11


@pytest.mark.parametrize("table", [SCAN_CODES, x11.KEYCODES, macos.KEYCODES], ids=["windows", "x11", "macos"])
def test_each_key_has_a_code_of_its_own(table):
    assert set(table) == set(KEY_NAMES) - set(MOUSE_BUTTONS)
    assert len(set(table.values())) == len(table)
