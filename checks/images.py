"""A base image for the tests, made without a registry: Debian, and conda-forge's Python."""

import hashlib
import os
import shutil
import ssl
import sys
import tempfile
from pathlib import Path

from filelock import FileLock
from processes import output_of, succeeds

from holdout.grading.backends.container import ENGINES
from holdout.grading.backends.image import official_base

_DEBIAN = ["--variant=minbase", "--include=libseccomp2,ca-certificates"]
# The guards' tests run inside the container too.
_CONDA = ["python={}.{}".format(*sys.version_info), "pip", "pytest"]
_PREFIX, _CERTIFICATES = "/opt/python", "/etc/ssl/certs/ca-certificates.crt"
_PIP_SETTINGS = ("index-url", "extra-index-url", "trusted-host", "proxy", "timeout")


def base_image(engine):
    """Its tag, made only if `engine` lacks it. Without the tools, it needs a registry."""
    if not (shutil.which("debootstrap") and shutil.which("micromamba") and os.geteuid() == 0):
        return _with_pytest(engine, official_base())
    files = _machines_settings()
    recipe = repr((_DEBIAN, _CONDA, files)).encode()
    tag = f"holdout-checks-base:{hashlib.sha256(recipe).hexdigest()[:12]}"
    with FileLock(Path(tempfile.gettempdir(), "holdout-checks-base.lock")):
        if not succeeds(engine, "image", "inspect", tag):
            running = [each for each in ENGINES if succeeds(each, "info")]
            _make(tag, files, [e for e in running if not succeeds(e, "image", "inspect", tag)])
    return tag


def _with_pytest(engine, base):
    tag = f"holdout-checks-base:{base.rpartition(':')[2]}"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Dockerfile").write_text(f"FROM {base}\nRUN pip install pytest\n")
        output_of(engine, "build", "--tag", tag, folder)
    return tag


def _make(tag, files, engines):
    with tempfile.TemporaryDirectory() as folder:
        root, archive = Path(folder, "root"), Path(folder, "root.tar")
        mirror, suite = output_of(
            *("apt-get", "indextargets", "--format", "$(REPO_URI) $(CODENAME)"),
            *("Identifier: Packages", "Label: Debian"),
        ).split()[:2]
        output_of("debootstrap", *_DEBIAN, suite, root, mirror)
        output_of(
            *("micromamba", "create", "--yes", "--always-copy", "--channel", "conda-forge"),
            *("--root-prefix", Path(folder, "conda"), "--prefix", f"{root}{_PREFIX}"),
            *("--relocate-prefix", _PREFIX, *_CONDA),
        )
        for name, content in files.items():
            Path(f"{root}{name}").write_bytes(content)
        spare = ("./var/cache/apt/*", "./usr/share/doc/*", "./usr/share/locale/*", "./dev/*")
        output_of("tar", "-cf", archive, *(f"--exclude={each}" for each in spare), "-C", root, ".")
        path = f"ENV PATH={_PREFIX}/bin:/usr/sbin:/usr/bin:/sbin:/bin"
        for engine in engines:
            output_of(engine, "import", "--change", path, archive, tag)


def _machines_settings():
    """The files with which pip in the image reaches the same index as pip here."""
    settings = {}
    for line in output_of(sys.executable, "-m", "pip", "config", "list").splitlines()[::-1]:
        name, _, value = line.partition("=")  # The environment's come first, and win.
        settings[name.rpartition(".")[2]] = value.strip("'")
    bundle = settings.get("cert") or ssl.get_default_verify_paths().cafile
    lines = [f"{name} = {settings[name]}" for name in _PIP_SETTINGS if name in settings]
    return {
        _CERTIFICATES: Path(bundle).read_bytes(),
        "/etc/pip.conf": "\n".join(["[global]", f"cert = {_CERTIFICATES}", *lines, ""]).encode(),
    }
