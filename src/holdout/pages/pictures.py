"""The pictures that a text names: pasted into it, attached to it, or in files beside it."""

import base64
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from markupsafe import Markup, escape

Images = dict[str, str]  # Each picture's data: URL, by its address in the text.

MOST_PICTURE_BYTES = 30_000_000  # In one text, which may name the same picture again and again.
_KINDS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_KINDS |= {".svg": "svg+xml"}
_PASTED = re.compile(r"data:image/[\w.+-]+;(?:charset=[\w-]+;)?base64,[\w+/=%]+", re.ASCII)


class Picture(NamedTuple):
    address: str
    description: str = ""
    width: str = ""
    typed: str = ""  # Its HTML tag, which stays text unless the picture is found.

    def shown(self, data: str | None) -> Markup:
        if data is None and self.typed:
            return escape(self.typed)
        if data is None:
            name = self.description or self.address[:200]
            return Markup("<em>[Picture not included: {}]</em>").format(name)
        width = Markup(' width="{}"').format(self.width) if self.width else ""
        return Markup('<img src="{}" alt="{}"{}>').format(data, self.description, width)

    def data(self, images: Images, folder: Path | None) -> str | None:
        for address in (self.address, unquote(self.address)):
            if found := images.get(address) or (folder and read_picture(folder, address)):
                return found
        return self.address if self.address.startswith("data:image/") else None


def without_pasted(text: str) -> tuple[str, Images]:
    """With a short name in place of each pasted picture, and the pictures by those names."""
    pasted: dict[str, str] = {}

    def name(match: re.Match[str]) -> str:
        pasted[address := f"pasted-picture-{len(pasted) + 1}"] = match[0]
        return address

    return _PASTED.sub(name, text), pasted


def read_picture(folder: Path, address: str) -> str | None:
    """As a data: URL. An address that leads out of `folder` finds nothing."""
    try:
        path = (folder / address).resolve()
        kind = _KINDS.get(path.suffix.lower())
        inside = path.is_relative_to(folder.resolve()) and path.is_file()
        if kind and inside and path.stat().st_size <= MOST_PICTURE_BYTES:
            return f"data:image/{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
    except (OSError, ValueError):  # Such as a name that is too long.
        pass
    return None
