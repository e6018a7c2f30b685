"""Ending helper processes, so that none outlives the program that it works for."""

import os
import threading
import time
from contextlib import suppress

import psutil

_POLL_SECONDS = 0.25


def terminate_tree(pid: int) -> None:
    """End a process and everything that it has started.

    The signal is SIGTERM, which Python's resource trackers outlive for long enough to tidy up.
    """
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [*root.children(recursive=True), root]:
            with suppress(psutil.Error):
                process.terminate()


def exit_with(owner: int) -> None:
    """End this process and its own helpers once the process ``owner`` is gone, even by SIGKILL."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(owner)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_POLL_SECONDS)
        terminate_tree(os.getpid())
        os._exit(1)  # in case SIGTERM is ignored

    threading.Thread(target=watch, name="exit-with-owner", daemon=True).start()
