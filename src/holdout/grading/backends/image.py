"""The files from which a container's image is built: what is installed here, for Linux."""

import json
import platform
from collections.abc import Iterable
from importlib import metadata

from holdout.grading.backends.versions import Needs
from holdout.version import own_code

# Holdout comes last, so that a new version of it reuses the layer of libraries.
_DOCKERFILE = """\
FROM {base}
USER root
LABEL holdout=worker
COPY *.txt /holdout/
RUN export PIP_BREAK_SYSTEM_PACKAGES=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 \\
 && export PIP_ROOT_USER_ACTION=ignore PIP_PROGRESS_BAR=off \\
 && python3 -m pip install --no-deps -r /holdout/pinned.txt \\
 && python3 -m pip install -r /holdout/others.txt -c /holdout/pinned.txt
COPY packages /holdout/packages
RUN cd /holdout/packages && chmod -R a+rX . && python3 -m compileall -q holdout \\
 && cp -a . "$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"
"""
_COMPILED = (".so", ".pyd", ".dylib", ".dll")


def official_base() -> str:
    return f"python:{platform.python_version()}-slim"


def image_files(base: str, libraries: Iterable[str]) -> dict[str, bytes]:
    needs = Needs.of(["holdout", *libraries])
    del needs.versions["holdout"]
    ours = metadata.distribution("holdout")
    about = f"Metadata-Version: 2.1\nName: holdout\nVersion: {ours.version}\n"
    copied = own_code() | {f"holdout-{ours.version}.dist-info/METADATA": about.encode()}
    pinned = []
    for name, version in needs.versions.items():
        if _is_published(package := metadata.distribution(name)):
            pinned.append(f"{name}=={version}")
        else:
            copied |= _portable_files(package)
    return {
        "Dockerfile": _DOCKERFILE.format(base=base).encode(),
        "pinned.txt": "\n".join(sorted(pinned)).encode(),
        "others.txt": "\n".join(sorted(needs.others)).encode(),
        **{f"packages/{name}": content for name, content in copied.items()},
    }


def _is_published(package: metadata.Distribution) -> bool:
    """On an index, the name of a package that came from a folder may be a stranger's."""
    by_conda = (package.read_text("INSTALLER") or "").strip() == "conda"  # It builds from folders.
    return by_conda or not package.read_text("direct_url.json")


def _portable_files(package: metadata.Distribution) -> dict[str, bytes]:
    """None of one that is compiled or editable. The base image must have that, or is refused."""
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    files = [f for f in package.files or [] if ".." not in f.parts and f.suffix != ".pyc"]
    if origin.get("dir_info", {}).get("editable") or any(f.suffix in _COMPILED for f in files):
        return {}
    return {file.as_posix(): file.read_binary() for file in files}
