"""Models from archives, web addresses and the Hugging Face Hub. Each is verified before it enters the cache."""

import hashlib
import logging
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from filelock import FileLock

from zoo.errors import ZooError
from zoo.hub.archive import unpack
from zoo.hub.folder import FILES, check_pin, read_description, verify
from zoo.hub.transfer import Unreachable, download, public
from zoo.storage import atomic, cache_folder, file_sha256

HUB_ADDRESS = re.compile(r"hf://(?P<repo>[^/@]+/[^/@]+)/?(@(?P<revision>.+))?")
COMMIT = re.compile(r"[0-9a-f]{40}")

# Fills an empty folder with a model, given the cached one if there is any.
Fill = Callable[[Path, Path | None], None]

log = logging.getLogger(__name__)


def from_archive(archive: Path, sha256: str | None) -> Path:
    def fill(folder: Path, _: Path | None) -> None:
        _unpack_pinned(archive, folder, str(archive), sha256)

    return _cached(str(archive), f"{file_sha256(archive)} {sha256}", fill, refresh=False)


def from_web(url: str, sha256: str | None, refresh: bool) -> Path:
    """The address of a zip archive; or of a folder, if it ends in a slash or `model.json`."""
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise ZooError(f"{url} is not a web address: {error}.") from None
    top = parts.path.removesuffix("model.json")

    def fetch(name: str, file: Path) -> None:
        download(parts._replace(path=top + name).geturl(), file, FILES[name], bool(sha256))

    def fill(folder: Path, cached: Path | None) -> None:
        if top.endswith("/"):
            _fill_by_file(folder, cached, fetch, sha256)
        else:
            download(url, archive := folder.with_name("archive.zip"), sum(FILES.values()), bool(sha256))
            _unpack_pinned(archive, folder, public(url), sha256)

    return _cached(public(url), f"{url} {sha256}", fill, refresh)


def from_hub(address: str, revision: str | None, sha256: str | None, refresh: bool) -> Path:
    """A branch or tag can move, so its `model.json` is asked for each time, unless the Hub is out of reach."""
    from huggingface_hub import hf_hub_url

    from zoo.hub.hugging_face import Revision

    parts = HUB_ADDRESS.fullmatch(address)
    if parts is None or (revision and parts["revision"]):
        raise ZooError(f"Write {address} as hf://user/repo, with one revision at most: hf://user/repo@v1.")
    repo, chosen = parts["repo"], revision or parts["revision"] or "main"
    try:
        top = hf_hub_url(repo, "model.json", revision=chosen).removesuffix("model.json")
    except ValueError as error:
        raise ZooError(f"{address} names no repository: {error}") from None

    def fill(folder: Path, cached: Path | None) -> None:
        _fill_by_file(folder, cached, Revision(repo, chosen, is_pinned=bool(sha256)).download, sha256)

    can_move = not (sha256 or COMMIT.fullmatch(chosen))
    return _cached(address, f"{top} {sha256}", fill, refresh, can_move)


def _cached(origin: str, key: str, fill: Fill, refresh: bool, can_move: bool = False) -> Path:
    """Each version has its own folder, so a new one never changes files that another process is reading."""
    home = cache_folder("models") / hashlib.sha256(key.encode()).hexdigest()[:32]
    home.mkdir(exist_ok=True)
    with FileLock(home / "lock"):
        cached = _sound_copy(home)
        if cached is not None and not (refresh or can_move):
            return cached
        with TemporaryDirectory(dir=home) as scratch:
            try:
                fill(draft := Path(scratch) / "model", cached)
                verify(draft)
            except ZooError as error:
                if isinstance(error, Unreachable) and cached is not None and not refresh:
                    log.warning("%s Using the cached copy.", error)
                    return cached
                raise ZooError(str(error).replace(str(draft), origin)) from None
            folder = home / file_sha256(draft / "model.json")[:16]
            if folder != cached:
                shutil.rmtree(folder, ignore_errors=True)
                draft.replace(folder)
        with atomic(home / "latest") as pointer:
            pointer.write_text(folder.name, encoding="ascii")
        return folder


def _sound_copy(home: Path) -> Path | None:
    try:
        verify(folder := home / (home / "latest").read_text(encoding="ascii"))
    except (OSError, ValueError):
        return None
    return folder


def _fill_by_file(folder: Path, cached: Path | None, fetch: Callable[[str, Path], None], sha256: str | None) -> None:
    fetch("model.json", folder / "model.json")
    description = read_description(folder)
    check_pin(folder, sha256)
    if cached is not None and read_description(cached) == description:
        shutil.copytree(cached, folder, dirs_exist_ok=True)
        return
    city_files = [] if description["city"]["bundled"] else ["city/city.json", "city/figures.safetensors"]
    for name in ("weights.safetensors", *city_files):
        fetch(name, folder / name)


def _unpack_pinned(archive: Path, folder: Path, origin: str, sha256: str | None) -> None:
    unpack(archive, folder, origin)
    if sha256 != file_sha256(archive):
        check_pin(folder, sha256)
