"""One file from a web address, up to a size."""

from collections.abc import Mapping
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


def download(url: str, file: Path, most_bytes: int, is_pinned: bool, headers: Mapping[str, str]) -> None:
    """requests drops the `authorization` header when it is sent on to another host."""

    def check_redirect(response: requests.Response, **_: Any) -> None:
        if response.is_redirect:
            check_address(urljoin(response.url, response.headers["location"]), is_pinned, response.url)

    check_address(url, is_pinned)
    file.parent.mkdir(parents=True, exist_ok=True)
    too_large = ZooError(f"{public(url)} is over the limit of {most_bytes:,} bytes.")
    hooks = {"response": check_redirect}
    try:
        with requests.get(url, headers=headers, hooks=hooks, stream=True, timeout=TIMEOUT_S) as response:
            if not response.ok:
                fault = Unreachable if response.status_code >= 500 or response.status_code == 429 else ZooError
                raise fault(f"Could not download {public(url)} (HTTP {response.status_code}).")
            if (length := response.headers.get("content-length", "")).isdecimal() and int(length) > most_bytes:
                raise too_large
            with file.open("wb") as target:
                for chunk in response.iter_content(1 << 16):
                    if target.tell() + len(chunk) > most_bytes:
                        raise too_large
                    target.write(chunk)
    except requests.exceptions.SSLError:
        raise ZooError(f"Could not download {public(url)}: its certificate is not trusted.") from None
    except requests.RequestException:
        raise Unreachable(f"Could not download {public(url)}: no connection, or it was cut short.") from None
