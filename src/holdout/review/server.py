"""The staff's web server. It serves every lab, and can stay running while they change."""

import asyncio
import contextlib
import os
import tempfile
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
from jupyter_core.paths import jupyter_data_dir
from tornado import httpserver, web

from holdout.course import Course
from holdout.errors import HoldoutError
from holdout.review.address import Address, remember_address
from holdout.review.guard import Nowhere
from holdout.review.reloader import Reloader
from holdout.review.routes import ROUTES

_LARGEST_REQUEST = 20_000_000  # Bytes. Marking 10,000 answers together takes 1 MB.


async def serve(
    course: Course, lab: str | None, address: Address, browser: bool, marker: str
) -> None:
    """With a `lab`, links open its marking page in place of the home page."""
    tls, sockets = address.tls(), address.bind(or_any_port=bool(lab))
    port = sockets[0].getsockname()[1]
    with contextlib.closing(Reloader(course)) as reloader, ThreadPoolExecutor(2) as aside:
        if lab and not reloader.service(lab).overview(marker)["questions"]:
            raise HoldoutError(f"{lab} has nothing to mark yet. Run `holdout grade {lab}`.")
        query = f"?token={reloader.staff().add_link(marker, personal=False)}"
        remember_address(course, address.public(port), for_all_labs=not lab)
        application = web.Application(
            ROUTES,
            default_handler_class=Nowhere,
            reloader=reloader,
            aside=aside,
            address=address,
            first_lab=lab,
            cookie=f"holdout-review-{port}",
            compress_response=True,
            log_function=lambda handler: None,  # Tornado's own would print the token.
        )
        server = httpserver.HTTPServer(application, max_body_size=_LARGEST_REQUEST, ssl_options=tls)
        server.add_sockets(sockets)
        click.echo(f"Marking {lab or 'all labs'} as {marker} at {address.public(port)}{query}")
        if prefix := os.environ.get("JUPYTERHUB_SERVICE_PREFIX"):
            click.echo(f"On JupyterHub, open {prefix}proxy/{port}/{query} on the hub's host.")
        click.echo("That link is yours. `holdout staff add NAME` makes one for a TA. Ctrl+C stops.")
        # On a command line, the token could be read by this machine's other users.
        Path(jupyter_data_dir()).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=jupyter_data_dir()) as private:
            if browser:
                opener, url = Path(private, "review.html").absolute(), address.public(port) + query
                opener.write_text(f'<meta http-equiv="refresh" content="0; url={url}">', "utf-8")
                await asyncio.to_thread(webbrowser.open, opener.as_uri())
            await asyncio.Event().wait()
