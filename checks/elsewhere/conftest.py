"""Real places to grade: behind an sshd of the tests' own on loopback, in Docker and in Podman."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from elsewhere.backends import IN_IMAGES, required
from elsewhere.mixed_class import grade_copy, make_class
from processes import free_port, installed, succeeds, until

_SSHD = """\
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/user.pub
PidFile none
PasswordAuthentication no
StrictModes no
"""
_SSH = """\
Host server
HostName 127.0.0.1
Port {port}
IdentityFile {folder}/user
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile {folder}/known_hosts
BatchMode yes
"""


@pytest.fixture(scope="session")
def ssh(tmp_path_factory):
    """The words that run a command on the server."""
    sshd = installed(
        shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin"), "OpenSSH's server"
    )
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # Its service would make this.
    folder = tmp_path_factory.mktemp("ssh")
    port = free_port()
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    for name, text in {"sshd": _SSHD, "ssh": _SSH}.items():
        (folder / name).write_text(text.format(port=port, folder=folder))
    with subprocess.Popen([sshd, "-D", "-f", folder / "sshd", "-E", folder / "log"]) as server:
        try:
            words = ["ssh", "-F", str(folder / "ssh"), "server"]
            until(lambda: server.poll() is not None or succeeds(*words, "true"))
            assert server.poll() is None, (folder / "log").read_text()
            yield words
        finally:
            server.terminate()


@pytest.fixture(params=IN_IMAGES)
def engine(request):
    return required(request.param)


@pytest.fixture(scope="session")
def mixed_class(tmp_path_factory):
    """Not to be changed: grade a copy."""
    return make_class(tmp_path_factory.mktemp("class"))


@pytest.fixture(scope="session")
def natively(mixed_class, tmp_path_factory):
    return grade_copy(mixed_class, tmp_path_factory.mktemp("native"))
