"""Starts the web server."""

import os
import socket
import sys

import uvicorn

from analysis.errors import InputError


def check_port_is_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with --port."
        ) from None


def run_server(host: str, port: int, workers: int) -> None:
    check_port_is_free(host, port)
    # Worker processes start as `python -c`, which would import a server/ from the current folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    print(f"Serving on http://{host}:{port}", file=sys.stderr)
    uvicorn.run(
        "server.app:create_app",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        log_level="warning",
        access_log=False,  # arrival links hold platform ids
        server_header=False,
        timeout_keep_alive=75,  # longer than a reader's pause between tasks, and a proxy's
        timeout_graceful_shutdown=10,
    )
