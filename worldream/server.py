"""Runs the web server and a thread for the background work, in one process."""

import ctypes
import gc
import platform
import signal
import sys
import tempfile
import threading
from typing import Any

from django.conf import settings
from django.urls import reverse
from waitress.server import create_server

from core import accounts, embedder, limits
from core.worker import LocalWorker
from memories.tasks import analyse_missing, embed_missing
from stories.tasks import check_missing
from worldream.waitress_outages import Channel, Dispatcher
from worldream.wsgi import application

THREADS = 16 + limits.CALLS_AT_ONCE
M_MMAP_THRESHOLD, M_ARENA_MAX = -3, -8  # These are the options' numbers in glibc.


def serve(host: str, port: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each thread keeps a heap of its own, as large as it ever needed.
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 4 * 2**20)
    tempfile.tempdir = str(settings.FILE_UPLOAD_TEMP_DIR)  # Large requests are spooled here.
    try:
        server = create(host, port)
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port.")
    _print_address(host, getattr(server, "effective_port", port))
    threading.Thread(target=embedder.warm_up, name="embedder", daemon=True).start()
    if settings.CELERY_BROKER_URL:
        # The analyser and the embedder may have changed since the last start.
        analyse_missing()
        embed_missing()
        check_missing()
    else:
        LocalWorker().start()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Waitress then finishes its requests.
    gc.freeze()  # What was loaded at the start stays, so the collector can skip it.
    server.run()


def create(host: str, port: int) -> Any:
    listeners: dict[int, Any] = {}  # A host's name may stand for several addresses.
    server = create_server(
        application,
        map=listeners,
        _dispatcher=Dispatcher(THREADS),
        host=host,
        port=port,
        channel_request_lookahead=1,  # With this, it notices when a client hangs up.
        # This is above the application's limit, which answers with a readable error.
        max_request_body_size=limits.UPLOAD_BYTES + 8 * limits.REQUEST_BYTES,
        **_proxy_options(),
    )
    for listener in listeners.values():
        listener.channel_class = Channel
    return server


def _proxy_options() -> dict[str, Any]:
    # A proxy that does not name the scheme would otherwise be redirected to HTTPS for ever.
    options: dict[str, Any] = {"url_scheme": "https" if settings.SECURE_SSL_REDIRECT else "http"}
    if settings.TRUSTED_PROXY:
        options["trusted_proxy"] = settings.TRUSTED_PROXY
        options["trusted_proxy_headers"] = {"x-forwarded-for", "x-forwarded-proto"}
    return options


def _print_address(host: str, port: int) -> None:
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    print(f"Worldream is at {address}/ and keeps its data in {settings.DATA_DIR}")
    if key := accounts.issue_setup_key():
        link = (settings.PUBLIC_URL or address) + reverse("setup", args=[key])
        print(f"Create the administrator with this one-time link:\n\n    {link}\n")
    sys.stdout.flush()
