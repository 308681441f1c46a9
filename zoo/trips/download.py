"""Public data sets, downloaded once into the user's cache."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from zoo.errors import ZooError
from zoo.storage import atomic, cache_folder, file_sha256
from zoo.trips.files import NEURADP_NODES

TLC_URL = "https://d37ci6vzurychx.cloudfront.net/trip-data"
TLC_KINDS = ("yellow", "green", "fhv", "fhvhv")
NEURADP_URL = (
    "https://raw.githubusercontent.com/axz5fy3e6fq07q13/ijcai_2021_ridepool/"
    "d463dce4fee550ecbed452eb980987cabd328bbb/data/ny"
)
NEURADP_SHA256 = {
    NEURADP_NODES: "130daf1e32aba68d0f69c106aa6fe89203d5c674f8cc384ef55e2690ca84050b",
    "files_60sec/test_flow_5000_1.txt": "638be988153dc64d221016a5dba9e877d58967e1fc628f71a39301972978cf63",
    "files_60sec/test_flow_5000_2.txt": "2f93391a438c3026fbf00fab2b582c1b695513a6af749dc2760cecf584f243e5",
    "files_60sec/test_flow_5000_3.txt": "3412a919ad95c0e5834b0862160cfa763a367ebb41b9def4fc59e1c64f43a508",
    "files_60sec/test_flow_5000_6.txt": "d5e5dea2189a79946956a37a8cdfc3edb9736b8fb4c36a8111068088382ab072",
    "files_60sec/test_flow_5000_7.txt": "6c7ecb156b5874dd81375d1899d5ecd4f693de1155b8510ddd6be2186fb47f15",
    "files_60sec/test_flow_5000_8.txt": "b86532c37d53bd2e1a76089bb671280196ebec1e39a6b6313c2f3539761cf9d8",
}


def download_tlc(kind: str, month: str | None) -> Path:
    """The parquet file of one month (`2024-07`) of NYC TLC trips of one `kind`: yellow, green, fhv or fhvhv."""
    if kind not in TLC_KINDS:
        raise ZooError(f"data.kind is one of {', '.join(TLC_KINDS)}, not {kind!r}.")
    if not re.fullmatch(r"20[0-9]{2}-(0[1-9]|1[0-2])", str(month)):
        raise ZooError(f"data.month is a year and a month, as in 2024-07, not {month!r}.")
    path = cache_folder("tlc") / f"{kind}_tripdata_{month}.parquet"
    _fetch(
        f"{TLC_URL}/{path.name}",
        path,
        _is_whole_parquet,
        if_absent=f"The TLC has no {kind} file for {month}: that month may not be published yet. ",
        local_copy="If you have a copy, pass it with data.path=FILE in place of data=tlc.",
    )
    return path


def download_neuradp() -> Path:
    """The folder that holds the NeurADP benchmark's six days and its nodes."""
    folder = cache_folder("neuradp")
    for name, sha256 in NEURADP_SHA256.items():
        _fetch(
            f"{NEURADP_URL}/{name}",
            folder / Path(name).name,
            partial(_has_hash, sha256),
            local_copy=f"If you have a copy of the days and {NEURADP_NODES}, pass its folder with data.path=FOLDER.",
        )
    return folder


def _is_whole_parquet(path: Path) -> bool:
    """A parquet file ends with its metadata, so neither a cut-off file nor an error page has any."""
    try:
        pq.read_metadata(path)
    except (pa.ArrowException, OSError):
        return False
    return True


def _has_hash(sha256: str, path: Path) -> bool:
    return file_sha256(path) == sha256


def _fetch(url: str, path: Path, is_sound: Callable[[Path], bool], local_copy: str, if_absent: str = "") -> None:
    if path.exists() and is_sound(path):
        return
    import pooch

    with atomic(path) as draft:
        try:
            pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 16, timeout=30)(url, str(draft), None)
        except OSError as error:  # as every error of the requests library is
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"HTTP {status}" if status else error.strerror or "no connection, or it broke off"
            absent = if_absent if status in (403, 404) else ""
            raise ZooError(f"Could not download {url} ({cause}). {absent}{local_copy}") from error
        if not is_sound(draft):
            raise ZooError(f"{url} sent something other than the whole file, so it was not kept. {local_copy}")
