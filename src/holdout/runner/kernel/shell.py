"""ipykernel's own IPython shell, with its messages handed to a function instead of to ZeroMQ."""

import asyncio
import io
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from ipykernel.zmqshell import ZMQInteractiveShell
from IPython.core.compilerop import CachingCompiler
from IPython.core.error import StdinNotImplementedError
from IPython.core.interactiveshell import ExecutionResult
from jupyter_client.session import Session
from traitlets.config import Config

from holdout.runner.kernel import commands

Publish = Callable[[str, dict[str, Any]], None]


class _Stream(io.TextIOBase):
    encoding = "UTF-8"
    _LONGEST = 2**16

    def __init__(self, name: str, descriptor: int, publish: Publish) -> None:
        self.name, self._descriptor, self._publish = name, descriptor, publish
        self._pid = os.getpid()

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        if os.getpid() != self._pid:  # A fork must not speak on its parent's channel.
            os.write(self._descriptor, text.encode(errors="replace"))
            return len(text)
        for start in range(0, len(text), self._LONGEST):
            self._publish(
                "stream", {"name": self.name, "text": text[start : start + self._LONGEST]}
            )
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def close(self) -> None:
        """Later cells still need it."""


class _Publisher(Session):
    publish: Publish

    def send(self, stream: Any, message: Any, content: Any = None, *_: Any, **__: Any) -> None:  # type: ignore[override]
        if isinstance(message, dict):
            message, content = message["msg_type"], message["content"]
        self.publish(message, content)


class _Compiler(CachingCompiler):
    """Remembers which cell each piece of code came from."""

    def __init__(self) -> None:
        super().__init__()
        self.current = -1
        self.cells: dict[str, int] = {}

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        name = super().get_code_name(raw_code, transformed_code, number)
        self.cells[name] = self.current
        return name


class NotebookShell(ZMQInteractiveShell):
    """Libraries look for "zmq" in this class's name, so `create` renames it."""

    compiler_class = _Compiler

    @classmethod
    def create(cls) -> "NotebookShell":
        cls.__name__ = cls.__qualname__ = "ZMQInteractiveShell"
        shell = cls.instance(config=Config({"HistoryManager": {"enabled": False}}))
        shell.displayhook.session = shell.display_pub.session = _Publisher()
        for installer in commands.INSTALLERS:
            shell.register_magic_function(_skip_install, "line", installer)
        return shell

    def connect(self, publish: Publish) -> None:
        """Send all further output to `publish`, as Jupyter's message type and content."""
        self.displayhook.session.publish = publish
        sys.stdout, sys.stderr = _Stream("stdout", 1, publish), _Stream("stderr", 2, publish)

    async def run_in_loop(self, source: str, index: int, count: int) -> ExecutionResult:
        """As in Jupyter, every cell runs inside an event loop and may `await`."""
        self.compile.current, self.execution_count = index, count
        if "await" not in source and "async" not in source:  # Spares parsing it twice.
            return self.run_cell(source, store_history=True)
        try:
            transformed = self.transform_cell(source)
        except Exception:
            return self.run_cell(source, store_history=True)  # Which reports the error.
        if not self.should_run_async(source, transformed_cell=transformed):
            return self.run_cell(source, store_history=True)
        result = await self.run_cell_async(source, True, transformed_cell=transformed)
        self.events.trigger("post_execute")
        self.events.trigger("post_run_cell", result)
        return result

    def system(self, cmd: str) -> None:
        """Run a `!` command on a pipe: the terminal that IPython would open is out of reach."""
        if commands.installs(cmd):
            return _skip_install(cmd)
        command = commands.sparing_files(self.var_expand(cmd, depth=1))
        with subprocess.Popen(
            [shutil.which("bash") or "sh", "-c", command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as process:
            assert process.stdout
            while text := process.stdout.readline(2**16):
                sys.stdout.write(text.replace("\n", "\r\n"))  # As a terminal would.
        self.user_ns["_exit_code"] = process.returncode

    def enable_gui(self, gui: Any = None) -> None:
        """There is no screen, and so no GUI's event loop."""

    def enable_matplotlib(self, gui: Any = None) -> Any:
        """`%matplotlib widget` or `notebook` must not cost the imports that follow it."""
        return super().enable_matplotlib("inline")

    def ask_exit(self) -> None:
        """`exit()` must not cost the cells that follow it."""


def _skip_install(line: str) -> None:
    print(commands.NO_INSTALL)


def refuse_input(*_: Any, **__: Any) -> str:
    raise StdinNotImplementedError("Nobody can answer input() during grading.")


def new_event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop
