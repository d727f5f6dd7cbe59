"""Open a page for a person who is sitting at this machine."""

import os
import subprocess
import sys
import threading

from lineal.model.secrets import child_environment

# In a process of its own, since `webbrowser` hands the browser the whole environment.
_OPEN = "import sys, webbrowser; webbrowser.open(sys.argv[1])"


def open_page(url: str) -> None:
    """With no display, a browser for the terminal would be started, and take it over."""
    has_desktop = sys.platform in ("darwin", "win32") and "SSH_CONNECTION" not in os.environ
    has_display = has_desktop or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    if has_display and sys.stdin.isatty() and sys.stdout.isatty():
        # Some browsers are waited for, and would wait in turn for the page.
        command, options = [sys.executable, "-I", "-c", _OPEN, url], {"env": child_environment()}
        threading.Thread(
            target=subprocess.run, args=(command,), kwargs=options, daemon=True
        ).start()
