"""Shell commands that cannot work during grading, and what happens in their place."""

import re
from pathlib import Path

INSTALLERS = ("pip", "conda", "mamba", "micromamba", "uv")
NO_INSTALL = "Skipped: nothing is installed during grading."
NO_NETWORK = "Failed: nothing can be downloaded during grading."
_DOWNLOADERS = ("wget", "curl", "gdown")
_INSTALL = re.compile(rf"\b({'|'.join(INSTALLERS)}|apt|apt-get)[\d.]*\s.*\b(un)?install\b")
# The shell would empty the file before the download could fail.
_INTO_FILE = re.compile(rf"\b((?:{'|'.join(_DOWNLOADERS)})\s[^;&|>\n]*)(?<!2)>\s*[^\s;&|>]+")


def installs(command: str) -> bool:
    return bool(_INSTALL.search(command))


def sparing_files(command: str) -> str:
    return _INTO_FILE.sub(r"\1", command)


def write_stand_ins(folder: Path) -> None:
    """For the front of PATH. The real downloaders would empty their target, and keep trying."""
    scripts = dict.fromkeys(_DOWNLOADERS, f"echo '{NO_NETWORK}' >&2; exit 4")
    folder.mkdir()
    for name, script in {**scripts, "whoami": 'echo "$USER"'}.items():
        (folder / name).touch(0o755)  # A `chmod` would wait for a watchdog that has yet to start.
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
