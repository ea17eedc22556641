import contextlib
import functools
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from courses import REPOSITORY

from holdout.course import Course


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/cut-off":
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Length", "1000")
        self.end_headers()
        self.wfile.write(b"5\n")

    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def serve():
    """Serves a folder on the loopback interface, and returns its address."""
    with contextlib.ExitStack() as stack:

        def start(folder):
            handler = functools.partial(Handler, directory=folder)
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
            threading.Thread(target=server.serve_forever).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}"

        yield start


@pytest.fixture
def real_course(tmp_path):
    """A copy of this repository's course, so that no test touches its gradebook."""
    for name in ("source", "release", "staff"):
        shutil.copytree(REPOSITORY / name, tmp_path / name)
    for name in ("nbgrader_config.py", "tests.py", "gradebook.db"):
        shutil.copy2(REPOSITORY / name, tmp_path)
    course = Course.load(tmp_path)
    (course.state / "5-challenge.seed").write_text("20270102")  # The same private rows each time.
    return course
