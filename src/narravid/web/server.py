"""`serve`: a corpus in the browser."""

import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import uvicorn

from narravid.console import results
from narravid.errors import NarravidError, UsageError
from narravid.files import PathLike
from narravid.web.app import create_app
from narravid.web.guard import Access
from narravid.web.site import Site

log = logging.getLogger(__name__)

_SECONDS_TO_FINISH_REQUESTS = 1


def serve(
    corpus: PathLike,
    *,
    port: int = 8642,
    host: str = "127.0.0.1",
    model: PathLike | None = None,
    vqa_model: PathLike | None = None,
) -> None:
    """Print the page's address, and serve it until Ctrl-C.

    `model` searches and places steps, and `vqa_model` answers questions. On a host other than
    loopback the address holds a token, which NARRAVID_TOKEN can set.
    """
    with serving(corpus, port=port, host=host, model=model, vqa_model=vqa_model) as address:
        results.print(address)
        log.info("Open this address in a browser. Ctrl-C stops the server.")
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(1)


@contextmanager
def serving(
    corpus: PathLike,
    *,
    port: int = 0,
    host: str = "127.0.0.1",
    model: PathLike | None = None,
    vqa_model: PathLike | None = None,
) -> Iterator[str]:
    """Serve from another thread for the length of the block, which is given the address."""
    with _listen(host, port) as listener, ExitStack() as stack:
        access = Access.for_address(*listener.getsockname()[:2])
        site = stack.enter_context(Site.open(corpus, model, vqa_model))
        config = uvicorn.Config(
            create_app(site, access),
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=_SECONDS_TO_FINISH_REQUESTS,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield access.address
        finally:
            _stop(server, thread)


def _stop(server: uvicorn.Server, thread: threading.Thread) -> None:
    """A paused video never finishes its request. That it is cut off is not worth a traceback."""
    complaints = logging.getLogger("uvicorn.error")
    complaints.disabled = server.should_exit = True
    try:
        thread.join()
    finally:
        complaints.disabled = False


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise UsageError(f"a port is from 0 to 65535, not {port}")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise NarravidError(
            f"cannot listen on {host}, port {port}: {error}. Choose another, or port 0 for any"
        ) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms for its headers' receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
