"""Opening a page for the person at this computer."""

import os
import sys
import threading
import webbrowser


def open_page(url: str) -> None:
    """Only where there is a desktop and a person: elsewhere a text browser would take over the terminal."""
    has_desktop = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if has_desktop and sys.stderr.isatty() and "SSH_CONNECTION" not in os.environ:
        threading.Thread(target=webbrowser.open, args=(url,), name="opening a browser", daemon=True).start()
