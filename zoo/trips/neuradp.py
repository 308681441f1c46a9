"""The NeurADP benchmark's request files: counts by minute between the nodes of a Manhattan road graph."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from zoo.errors import ZooError
from zoo.trips.files import NEURADP_NODES, File, open_text

FIRST_DAY = np.datetime64("2016-01-01", "us")
ESTIMATED = [
    "NeurADP days are undated: file number N is given day N of 2016.",
    "NeurADP requests are recorded by the minute: each is placed at its minute's start.",
]


def read_neuradp_nodes(folder: str | Path) -> pd.DataFrame:
    """`lat, lon` of the benchmark's nodes by node number, from `zone_latlong.csv` in `folder` or its parent."""
    folder = Path(folder).expanduser().absolute()
    path = next((place / NEURADP_NODES for place in (folder, folder.parent) if (place / NEURADP_NODES).is_file()), None)
    if path is None:
        raise ZooError(f"NeurADP request files need {NEURADP_NODES} beside them, and {folder} has none.")
    try:
        nodes = pd.read_csv(path, names=["node", "lon", "lat"], dtype={"node": int, "lon": float, "lat": float})
        return nodes.drop_duplicates("node").set_index("node")[["lat", "lon"]].sort_index()
    except ValueError as error:
        raise ZooError(f"{path} should hold rows of node,lon,lat with no header: {error}") from None


def is_neuradp(file: File, encoding: str) -> bool:
    if file.kind not in ("text", "gzip"):
        return False
    with open_text(file, encoding) as text:
        return re.match(r"\s*\d+\s+Flows:", text.read(64)) is not None


def read_requests(file: File, encoding: str) -> pd.DataFrame:
    """One day's requests under our column names. An unknown node has NaN coordinates."""
    if not isinstance(path := file.path, Path):
        raise ZooError(f"{file} is a NeurADP request file in an archive. Unpack it, beside {NEURADP_NODES}.")
    number = re.search(r"(?<!\d)(\d{1,3})(\.txt)?(\.gz)?$", path.name)
    with open_text(file, encoding) as text:
        _, *parts = re.split(r"Flows:(\d+)-\d+", text.read())
    blocks = [block.split() for block in parts[1::2]]
    lines = [line for block in blocks for line in block]
    try:
        flows = np.loadtxt(lines, delimiter=",", ndmin=2) if lines else np.empty((0, 3))
        origins, destinations, counts = flows.astype(np.int64).T
        flow_of_request = np.repeat(np.arange(len(lines)), counts)
    except ValueError as error:
        raise ZooError(f"{path} should hold rows of origin,destination,count: {error}") from None
    minutes = np.repeat(np.array(parts[::2], dtype=np.int64), [len(block) for block in blocks])
    day = FIRST_DAY + np.timedelta64(int(number[1]) - 1 if number else 0, "D")
    requests = {"request_time": day + minutes[flow_of_request].astype("timedelta64[m]")}
    nodes = read_neuradp_nodes(path.parent)
    for end, node in (("origin", origins), ("destination", destinations)):
        requests[f"{end}_lat"], requests[f"{end}_lon"] = nodes.reindex(node[flow_of_request]).to_numpy().T
    return pd.DataFrame(requests)
