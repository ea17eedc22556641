"""Turns Jupyter's messages, which may be forged, into a notebook's outputs within a size limit."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from holdout.runner.protocol.channel import Malformed
from holdout.runner.protocol.limits import MB, OUTPUT_IN_CELLS, Limits
from holdout.runner.protocol.plan import Outcome

_OVERHEAD = 100  # Bytes that even an empty output takes in the file.
_DEEPEST = 20
_SHORT = 2000
_LONGEST_COMPLAINT = 2**16


class Outputs:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._notebook_room = OUTPUT_IN_CELLS * limits.output_mb * MB
        self._displays: dict[str, list[dict[str, Any]]] = {}
        self._muted = False
        self.start(Outcome(0))

    def start(self, outcome: Outcome) -> None:
        """Further messages belong to this cell."""
        self._outcome = outcome
        self._cell_room = self._limits.output_mb * MB
        self._clear_on_next = False
        self._text: list[str] = []

    def finish(self) -> None:
        if self._text:
            self._outcome.outputs[-1]["text"] = "".join(self._text)
            self._text = []

    @contextlib.contextmanager
    def muted(self) -> Iterator[None]:
        self._muted = True
        yield
        self._muted = False

    def add(self, kind: Any, content: Any) -> None:
        try:
            if not self._muted:
                self._add(kind, content)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise Malformed("an output that is not Jupyter's") from error

    def add_error(self, name: str, message: str, traceback: list[str] | None = None) -> None:
        lines = traceback or [f"{name}: {message}"]
        self.add("error", {"ename": name, "evalue": message, "traceback": lines})

    def cut(self) -> None:
        self._outcome.limit = self._outcome.limit or self._limits.passed("output_mb")

    def _add(self, kind: str, content: dict[str, Any]) -> None:
        if self._clear_on_next or (kind == "clear_output" and not content["wait"]):
            self._text, self._clear_on_next = [], False
            self._outcome.outputs.clear()
            self._outcome.complaint = ""
        if kind == "clear_output":
            self._clear_on_next = bool(content["wait"])
        elif kind == "stream":
            self._add_text("stderr" if content["name"] == "stderr" else "stdout", content["text"])
            if content.get("by_test") is True and len(self._outcome.complaint) < _LONGEST_COMPLAINT:
                self._outcome.complaint += content["text"]
        elif kind == "error":
            self._add_error(content)
        elif kind in ("display_data", "update_display_data", "execute_result"):
            self._add_display(kind, content)

    def _add_text(self, name: str, text: str) -> None:
        continues = self._text and self._outcome.outputs[-1]["name"] == name
        room = int(min(self._cell_room, self._notebook_room))
        data = str.encode(text)
        if not self._take(len(data) + (0 if continues else _OVERHEAD)):
            if room <= 0:
                return
            text = data[:room].decode(errors="ignore")
        if not continues:
            self._append({"output_type": "stream", "name": name, "text": ""})
        self._text.append(text)

    def _add_error(self, content: dict[str, Any]) -> None:
        name, value, *lines = map(
            _text, (content["ename"], content["evalue"], *content["traceback"])
        )
        if not self._take(sum(map(len, (name, value, *lines))) + _OVERHEAD):
            # One error always shows, since it decides a test's points.
            if any(output["output_type"] == "error" for output in self._outcome.outputs):
                return
            name, value = name[:_SHORT], value[:_SHORT]
            lines = [f"{name}: {value}"]
        self._append({"output_type": "error", "ename": name, "evalue": value, "traceback": lines})

    def _add_display(self, kind: str, content: dict[str, Any]) -> None:
        data = {
            _text(mime): _json(value) if mime.endswith("json") else _text(value)
            for mime, value in content["data"].items()
        }
        shown = {"data": data, "metadata": _json(dict(content["metadata"]))}
        if not self._take(len(json.dumps(shown)) + _OVERHEAD):
            # So does one result.
            if kind != "execute_result" or any(
                "execution_count" in o for o in self._outcome.outputs
            ):
                return
            shown = {"data": {"text/plain": data.get("text/plain", "")[:_SHORT]}, "metadata": {}}
        display_id = (content.get("transient") or {}).get("display_id")
        earlier = self._displays.setdefault(display_id, []) if display_id else []
        for output in earlier:
            output.update(shown)
        if kind != "update_display_data":
            counted = {"execution_count": self._outcome.count} if kind == "execute_result" else {}
            output = {"output_type": kind, **shown, **counted}
            self._append(output)
            # Only the last few follow an update, or one update could fill the notebook.
            earlier[:] = [*earlier[-3:], output]

    def _append(self, output: dict[str, Any]) -> None:
        self.finish()
        self._outcome.outputs.append(output)

    def _take(self, size: int) -> bool:
        room = max(0, min(self._cell_room, self._notebook_room))
        self._cell_room -= min(size, room)
        self._notebook_room -= min(size, room)
        if size > room:
            self.cut()
        return size <= room


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError("not text")
    return str(value)


def _json(value: Any, depth: int = 0) -> Any:
    """`value`, with None for whatever JSON cannot hold."""
    if depth < _DEEPEST and type(value) is dict:
        return {key: _json(part, depth + 1) for key, part in value.items() if type(key) is str}
    if depth < _DEEPEST and type(value) in (list, tuple):
        return [_json(part, depth + 1) for part in value]
    is_number = type(value) in (int, float) and abs(value) < 1e300
    return value if is_number or type(value) in (str, bool) else None
