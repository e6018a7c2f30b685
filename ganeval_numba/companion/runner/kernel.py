"""A Jupyter kernel of this interpreter, which can run one notebook after another."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync

from ganeval_numba.base.concurrency import terminate_tree
from ganeval_numba.base.progress import WATCHED_VARIABLE
from ganeval_numba.base.storage import staging_folder
from ganeval_numba.companion.runner.arithmetic import pinned_environment
from ganeval_numba.companion.runner.publishing import UNDER_RUNNER

_WATCH_OWNER = "__import__('ganeval_numba.base.concurrency').base.concurrency.exit_with({})"
_FORGET = "__import__('os').chdir({!r}); get_ipython().reset(new_session=True)"


class _LastingClient(AsyncKernelClient):
    """Stays connected from one notebook to the next, since each handshake idles for 0.2 s."""

    _is_ready = False

    def start_channels(self, *arguments: Any, **options: Any) -> None:
        if not self._is_ready:
            super().start_channels(*arguments, **options)

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        if not self._is_ready:
            await super().wait_for_ready(timeout)
            self._is_ready = True


class Kernel(AsyncKernelManager):
    """Starts this Python with pinned arithmetic, whatever kernels are registered on the machine.

    Attributes
    ----------
    is_blank
        Whether it has forgotten its last notebook, and so can take another.
    was_stopped
        Whether :meth:`stop` has been called.
    """

    is_blank = False
    was_stopped = False
    _client: AsyncKernelClient | None = None

    @property
    def kernel_spec(self) -> KernelSpec:
        """The command that starts the kernel."""
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        options = [
            "--HistoryManager.enabled=False",
            "--log-level=CRITICAL",
            f"--IPKernelApp.exec_lines={_WATCH_OWNER.format(os.getpid())}",
        ]
        return KernelSpec(argv=command + options, language="python")

    def launch(self) -> None:
        """Start the process, without waiting for it to be ready."""
        run_sync(self.start_kernel)(
            env=pinned_environment() | {UNDER_RUNNER: "1", WATCHED_VARIABLE: "0"}
        )

    def client(self, **options: Any) -> AsyncKernelClient:  # type: ignore[override]
        """Return the client for the next notebook. Papermill leaves it to us to close it."""
        self.is_blank = False
        if self._client is None:
            self.client_factory = _LastingClient
            self._client = super().client(**options)
        return self._client

    def forget(self) -> None:
        """Drop the last notebook's names and history, and keep its imports and compiled code."""

        async def reset(client: Any) -> Any:
            code = _FORGET.format(str(Path.cwd()))
            return await client.execute(code, silent=True, reply=True, timeout=60)

        try:
            self.is_blank = run_sync(reset)(self._client)["content"]["status"] == "ok"
        except TimeoutError:
            self.is_blank = False

    def stop(self) -> None:
        """End the process in the middle of its work. Any thread may call this."""
        self.was_stopped = True
        if pid := getattr(self.provisioner, "pid", None):
            terminate_tree(pid)

    def close(self) -> None:
        """Shut down, and give a notebook that is still loaded time to close its files."""
        if self._client is not None:
            self._client.stop_channels()
        if self.has_kernel:
            run_sync(self.shutdown_kernel)(now=self.is_blank or self.was_stopped)


@contextmanager
def running_kernel() -> Iterator[Kernel]:
    """Start a kernel, and shut it down afterwards."""
    with staging_folder() as folder:
        # Local sockets where there are any: kernels that start together can race for a port.
        sockets = {"transport": "ipc", "ip": str(folder / "k")} if os.name == "posix" else {}
        kernel = Kernel(connection_file=str(folder / "kernel.json"), **sockets)
        try:
            kernel.launch()
            yield kernel
        finally:
            kernel.close()
