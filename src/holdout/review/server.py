"""The review app's web server, which listens on this machine alone."""

import asyncio
import contextlib
import os
import secrets
import tempfile
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
from tornado import httpserver, netutil, web

from holdout.course import Course
from holdout.errors import HoldoutError
from holdout.review.guard import LOOPBACK
from holdout.review.reloader import Reloader
from holdout.review.routes import ROUTES
from holdout.review.service import own_folder

_LARGEST_REQUEST = 20_000_000  # Bytes. Marking 10,000 answers together takes 1 MB.


async def serve(course: Course, lab: str, port: int, browser: bool, marker: str) -> None:
    try:
        sockets = netutil.bind_sockets(port, LOOPBACK)
    except OSError as error:
        raise HoldoutError(f"Port {port} cannot be used: {error.strerror}. Try another.") from error
    port, token = sockets[0].getsockname()[1], secrets.token_hex(24)
    url = f"http://{LOOPBACK}:{port}/?token={token}"
    # On a command line, the token could be read by this machine's other users.
    with (
        contextlib.closing(Reloader(course, lab)) as reloader,
        ThreadPoolExecutor(1) as aside,
        tempfile.TemporaryDirectory(dir=own_folder()) as private,
    ):
        application = web.Application(
            ROUTES,
            reloader=reloader,
            aside=aside,
            marker=marker,
            token=token,
            cookie=f"holdout-review-{port}",
            compress_response=True,
            log_function=lambda handler: None,  # Tornado's own would print the token.
        )
        httpserver.HTTPServer(application, max_body_size=_LARGEST_REQUEST).add_sockets(sockets)
        click.echo(f"Marking {lab} at {url}")
        if prefix := os.environ.get("JUPYTERHUB_SERVICE_PREFIX"):
            click.echo(
                f"On JupyterHub, open {prefix}proxy/{port}/?token={token} on the hub's host."
            )
        click.echo("Each mark is saved at once. Ctrl+C stops.")
        if browser:
            opener = Path(private, "review.html").absolute()
            opener.write_text(f'<meta http-equiv="refresh" content="0; url={url}">', "utf-8")
            await asyncio.to_thread(webbrowser.open, opener.as_uri())
        await asyncio.Event().wait()
