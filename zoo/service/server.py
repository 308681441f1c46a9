"""The service's process: its socket, and its life from the warm-up to SIGTERM."""

import gc
import signal
import socket
import sys
from ipaddress import ip_address

import uvicorn

from zoo.errors import ZooError
from zoo.evaluation.cores import one_thread
from zoo.service.app import make_app
from zoo.service.warm_up import warm_up
from zoo.sim.protocol import Policy

GRACE_S = 25  # for the calls under way at SIGTERM; Kubernetes kills after 30
MOST_CONNECTIONS = 256  # further ones get a 503, which bounds the bodies that wait in memory


def bound_socket(host: str, port: int, token: str | None) -> socket.socket:
    """It does not listen yet, so callers are refused until the service is ready."""
    if token is not None and not (token.isascii() and token.isprintable() and " " not in token):
        raise ZooError("The token must be ASCII without spaces, as an HTTP header needs.")
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, proto=socket.IPPROTO_TCP)[0]
    except (OSError, UnicodeError) as error:
        raise ZooError(f"host={host} is no address of this machine: {error}.") from None
    if token is None and not ip_address(address[0]).is_loopback:
        raise ZooError(f"Other machines could call the service at host={host}, so it needs a token. Set ZOO_TOKEN.")
    listener = socket.socket(family, kind, protocol)  # only with the protocol named does asyncio turn off Nagle's delay
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind(address)
    except OSError as error:
        listener.close()
        raise ZooError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    return listener


def serve(policy: Policy, listener: socket.socket, token: str | None, max_body_mb: float) -> None:
    """Until SIGTERM or Ctrl-C, and then until the calls under way are answered."""
    app = make_app(policy, token, max_body_mb)
    # An access log would hold whatever callers put into an address.
    limits = {"timeout_graceful_shutdown": GRACE_S, "limit_concurrency": MOST_CONNECTIONS}
    server = uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="warning", **limits))  # type: ignore[arg-type]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises the signal again when it has finished
    with one_thread():  # a decision is too small to share, and threads that wait for each other make slow calls
        warm_up(policy)
        gc.collect()
        gc.freeze()  # or every full collection would walk all of torch's objects, in the middle of a call
        listener.listen()
        host, port = listener.getsockname()[:2]
        address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        print(f"{policy.name} is ready at {address}. {address}/docs describes its calls.", flush=True)
        server.run([listener])
