"""Lets Python move and link files between folders under Landlock's first ABI, which cannot.

It answers as if they were on two file systems, so `mv` and `shutil.move` already copy instead.
"""

import errno
import functools
import os
import shutil
import tempfile
from collections.abc import Callable
from typing import Any


def copy_between_folders() -> None:
    for name in ("rename", "replace", "link"):
        vars(os)[name] = _copying(getattr(os, name), moves=name != "link")


def _copying(real: Callable[..., None], moves: bool) -> Callable[..., None]:
    @functools.wraps(real)
    def instead(src: Any, dst: Any, **options: Any) -> None:
        try:
            return real(src, dst, **options)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
        source = _whole(src, options.get("src_dir_fd"))
        target = _whole(dst, options.get("dst_dir_fd"))
        is_folder = os.path.isdir(source) and not os.path.islink(source)
        # Beside the target, so that the real call still decides what may be replaced.
        draft = tempfile.mktemp(dir=os.path.dirname(target))
        try:
            if is_folder:
                shutil.copytree(source, draft, symlinks=True)
            else:
                shutil.copy2(source, draft, follow_symlinks=False)
            real(draft, target)
            if moves:
                _remove(source, is_folder)
        finally:
            _remove(draft, is_folder)
        return None

    return instead


def _whole(path: Any, folder: int | None) -> str:
    start = os.getcwd() if folder is None else os.readlink(f"/proc/self/fd/{folder}")
    return os.path.join(start, os.fsdecode(path)).rstrip("/")


def _remove(path: str, is_folder: bool) -> None:
    if os.path.lexists(path):
        (shutil.rmtree if is_folder else os.unlink)(path)
