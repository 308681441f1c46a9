"""One file from a web address, up to a size."""

from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests

from zoo.errors import ZooError

TIMEOUT_S = 30
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Unreachable(ZooError):
    """The server gave no answer, so a cached copy may stand in."""


def check_address(url: str, is_pinned: bool, came_from: str = "") -> None:
    """Plain http will do only where nobody can swap the file unnoticed."""
    parts = urlsplit(url)
    is_local = parts.hostname in LOOPBACK and not came_from.startswith("https")
    if parts.scheme != "https" and not (parts.scheme == "http" and (is_pinned or is_local)):
        raise ZooError(f"{public(url)} is not an https address. Plain http needs the model's sha256.")


def public(url: str) -> str:
    """An address without the password or signature that it may carry."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()


def failure(status: int | None) -> type[ZooError]:
    """The error for an HTTP status, or for no answer at all."""
    return Unreachable if status is None or status >= 500 or status == 429 else ZooError


def too_large(url: str, most_bytes: int) -> ZooError:
    return ZooError(f"{public(url)} is over the limit of {most_bytes:,} bytes.")


def download(url: str, file: Path, most_bytes: int, is_pinned: bool) -> None:
    def check_redirect(response: requests.Response, **_: Any) -> None:
        if response.is_redirect:
            check_address(urljoin(response.url, response.headers["location"]), is_pinned, response.url)

    check_address(url, is_pinned)
    file.parent.mkdir(parents=True, exist_ok=True)
    hooks = {"response": check_redirect}
    try:
        with requests.get(url, hooks=hooks, stream=True, timeout=TIMEOUT_S) as response:
            if not response.ok:
                status = response.status_code
                raise failure(status)(f"Could not download {public(url)} (HTTP {status}).")
            if (length := response.headers.get("content-length", "")).isdecimal() and int(length) > most_bytes:
                raise too_large(url, most_bytes)
            with file.open("wb") as target:
                for chunk in response.iter_content(1 << 16):
                    if target.tell() + len(chunk) > most_bytes:
                        raise too_large(url, most_bytes)
                    target.write(chunk)
    except requests.exceptions.SSLError:
        raise ZooError(f"Could not download {public(url)}: its certificate is not trusted.") from None
    except requests.RequestException:
        raise Unreachable(f"Could not download {public(url)}: no connection, or it was cut short.") from None
