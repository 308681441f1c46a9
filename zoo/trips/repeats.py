"""Telling a trip that was written down twice from two trips that look alike."""

import numpy as np
import pandas as pd

from zoo.trips.layouts import IDS, ZONES
from zoo.trips.rows import Rows

_MIXER = np.int64(0x2545F4914F6CDD1D)  # odd, so that multiplying by it loses no bit


def find_repeats(rows: Rows) -> tuple[np.ndarray, int]:
    """[rows] Which trips repeat an earlier one; and how many others look like one, with nothing to prove it."""
    repeated = np.zeros(len(rows.times), dtype=bool)
    suspects = _suspects(rows)
    if not len(suspects):
        return repeated, 0
    sizes = rows.file_sizes or [len(repeated)]
    file = np.searchsorted(np.cumsum(sizes), suspects, side="right")  # [suspects]
    likeness = _likeness(rows, suspects, file)
    trip = likeness.groupby(list(likeness), dropna=False, sort=False).ngroup().to_numpy()  # equal for look-alikes
    turn = pd.Series(trip).groupby([trip, file]).cumcount().to_numpy()  # 0 for the first of them in its file
    is_twin = turn > 0
    is_copy = pd.DataFrame({"trip": trip, "turn": turn}).duplicated().to_numpy()  # an earlier file has as many

    kept = np.array([np.count_nonzero(own) for own in np.split(rows.sieve.kept, np.cumsum(sizes)[:-1])])  # [files]
    twins, copies = (np.bincount(file[which], minlength=len(sizes)) for which in (is_twin, is_copy))
    # Chance makes about as many look-alikes between files as within one, and hardly any among times to the second.
    are_copies_real = (copies > 3 * twins) | (copies > 0.9 * kept)
    has_seconds = np.mean(rows.times[suspects].view(np.int64) % 60_000_000 != 0) > 0.5
    are_twins_real = has_seconds & (twins > 0.05 * kept) & (twins < 0.9 * kept)
    has_id = likeness["order_id"].notna().to_numpy() if "order_id" in likeness else False
    is_repeat = (is_copy & (has_id | are_copies_real[file])) | (is_twin & (has_id | are_twins_real[file]))
    repeated[suspects[is_repeat]] = True
    return repeated, int(np.count_nonzero(is_twin & ~is_repeat))


def _place_codes(rows: Rows, which: np.ndarray | slice) -> list[np.ndarray]:
    """To about 100 m, since a copy may have fewer decimals. The odd offset keeps round numbers off the boundaries."""
    if rows.has_zones:
        return [rows[name][which] for name in ZONES]
    with np.errstate(invalid="ignore"):  # rows with no place are dropped already
        return [(axis[which] * 1000 + 0.4871).astype(np.int32) for place in rows.places() for axis in place]


def _suspects(rows: Rows) -> np.ndarray:
    """Positions of the kept rows that share their second and their places with another. Quick where there are none."""
    key = rows.times.view(np.int64) // 1_000_000
    for codes in _place_codes(rows, slice(None)):
        key *= _MIXER
        key += codes
    ordered = key[rows.sieve.kept]
    ordered.sort()
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.flatnonzero(pd.Series(key, copy=False).isin(shared) & rows.sieve.kept) if len(shared) else shared


def _likeness(rows: Rows, suspects: np.ndarray, file: np.ndarray) -> pd.DataFrame:
    """[suspects] What must agree between a trip and its repeat: the columns that all their files have."""
    columns = {f"place {number}": codes for number, codes in enumerate(_place_codes(rows, suspects))}
    for name in {"request_time", "dropoff_time", "price", *IDS} & set(rows.columns):
        values = rows.columns[name].take(suspects).reset_index(drop=True)
        if values.notna().groupby(file).any().all():
            columns[name] = values.dt.floor("s") if "time" in name else values.round(2) if name == "price" else values
    return pd.DataFrame(columns)
