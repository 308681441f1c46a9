"""From what the user typed to a list of files, and from a file to text."""

import glob
import gzip
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO, TypeAlias

import pandas as pd

from zoo.errors import ZooError

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Sequence[str | os.PathLike[str] | pd.DataFrame]

NEURADP_NODES = "zone_latlong.csv"
PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
_TABLE_SUFFIXES = (*PARQUET_SUFFIXES, ".csv", ".tsv", ".csv.gz", ".tsv.gz")
_UNREAD_SUFFIXES = (".xlsx", ".xls", ".ods", ".zip", ".json", ".jsonl", ".feather")


def list_parts(source: Source) -> list[Path | pd.DataFrame]:
    """The files and DataFrames that `source` names, each file once."""
    items = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    parts: dict[object, Path | pd.DataFrame] = {}
    for item in items or [None]:
        if isinstance(item, pd.DataFrame):
            parts[len(parts)] = item
        elif isinstance(item, str | os.PathLike) and item:
            parts |= {path.resolve(): path for path in _files(Path(item).expanduser())}
        else:
            raise ZooError(f"Trips come from a file, folder, glob, DataFrame or a list of those, not {source!r}.")
    return list(parts.values())


def _files(path: Path) -> list[Path]:
    if path.is_file():
        if path.suffix.lower() in _UNREAD_SUFFIXES:
            raise ZooError(f"{path}: {path.suffix} files are not read. Save the table as CSV or parquet.")
        return [path]
    if path.is_dir():
        files = _data_files(path, "*") or _data_files(path, "**/*")
    else:
        matches = [Path(name) for name in sorted(glob.glob(str(path), recursive=True))]  # noqa: PTH207
        files = [match for match in matches if match.is_file() and match.name != NEURADP_NODES]
        files = files or [file for match in matches if match.is_dir() for file in _data_files(match, "**/*")]
    if not files:
        raise ZooError(f"No parquet or CSV file found at {path}.")
    return files


def _data_files(folder: Path, pattern: str) -> list[Path]:
    files = [
        file
        for file in sorted(folder.glob(pattern))
        if file.is_file()
        and file.name != NEURADP_NODES
        and not any(part.startswith((".", "_")) for part in file.relative_to(folder).parts)
    ]
    tables = [file for file in files if file.name.lower().endswith(_TABLE_SUFFIXES)]
    return tables or [file for file in files if file.name.lower().endswith((".txt", ".txt.gz"))]


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in PARQUET_SUFFIXES


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """The file as text with plain line ends, unzipped if its name ends in .gz."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig" if encoding == "utf-8" else encoding) as text:
            yield text
    except UnicodeError:
        raise ZooError(
            f"{path} is not {encoding} text. Name its encoding, as in data.encoding=cp1252 or data.encoding=utf-16."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise ZooError(f"{path} cannot be read: {error}") from None
