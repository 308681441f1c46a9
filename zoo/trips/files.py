"""From what the user typed to a list of files, and from a file to text."""

import glob
import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, TextIO, TypeAlias

import pandas as pd

from zoo.errors import ZooError
from zoo.trips import workbooks

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Sequence[str | os.PathLike[str] | pd.DataFrame]

NEURADP_NODES = "zone_latlong.csv"
_PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
_TABLES = r".*\.(parquet|parq|pq|[ct]sv(\.gz)?)"
_TEXTS = r".*\.txt(\.gz)?"
_PACKED = r".*\.(zip|xls[xmb]?|ods)"
_BARE = r"[^.]*(\.gz)?"
# A folder means its files of the first of these that it has: their names, and whether subfolders count.
_FOLDER_CHOICES = [(names, is_deep) for kinds in ((_TABLES, _TEXTS), (_PACKED, _BARE)) for is_deep in (False, True)
                   for names in kinds]  # fmt: skip
_NO_DATA = re.compile(r"_|~\$|(readme|licen[cs]e)(\.txt)?$", re.IGNORECASE)
_SAVE_AGAIN = "Save the table as CSV or parquet."
# By their first bytes, whatever their names say.
_KINDS = {"parquet": rb"PAR1", "gzip": rb"\x1f\x8b", "zip": rb"PK(\x03\x04|\x05\x06)", "workbook": rb"\xd0\xcf\x11\xe0"}
_NOT_TABLES = {
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Fetch the file with `git lfs pull`.",
    rb"(?i)\s*<(!doctype html|html|head)": "a web page, perhaps saved in place of a download. Download the file again.",
    rb"\s*<\?xml": f"an XML document. {_SAVE_AGAIN}",
    rb'\s*(\{\s*"|\[\s*[\[{])': f"JSON. {_SAVE_AGAIN}",
    rb"%PDF-": f"a PDF document. {_SAVE_AGAIN}",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image, not a table.",
    rb"ARROW1": f"an Arrow (Feather) file. {_SAVE_AGAIN}",
    rb"SQLite format 3|(?s:.{8})DUCK[\x00-\x7f]\x00": f"a database. {_SAVE_AGAIN}",
    rb"\x80[\x02-\x05]": f"a Python pickle, which is never opened. {_SAVE_AGAIN}",
    rb"\x00\x00\x27\x0a": f"a shapefile. {_SAVE_AGAIN}",
    rb"7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|(?s:.{257})ustar[ \x00]": (
        "an archive of a kind other than zip or gzip. Unpack it first."
    ),
}


class NotTextError(ZooError):
    """A file does not decode in the encoding asked for."""


@dataclass(frozen=True)
class File:
    """One table: a file on disk, a member of a zip archive, or a sheet of a workbook."""

    path: Path | zipfile.Path
    kind: str  # text, gzip, parquet or workbook
    sheet: str | None = None

    def __str__(self) -> str:
        return str(self.path) if self.sheet is None else f"{self.path} (sheet {self.sheet})"


@dataclass
class Parts:
    """What a source names."""

    tables: list[File | pd.DataFrame] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # the other files and subfolders that lie beside them


def list_parts(source: Source) -> Parts:
    """The tables that `source` names, each file once."""
    items = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    parts = Parts()
    seen: set[Path] = set()
    unread: dict[Path, str] = {}
    for item in items or [None]:
        if isinstance(item, pd.DataFrame):
            parts.tables.append(item)
        elif isinstance(item, str | os.PathLike) and item:
            for path in _files(Path(item).expanduser(), unread):
                if path.resolve() not in seen:
                    seen.add(path.resolve())
                    parts.tables += _tables_in(path, parts.unread)
        else:
            raise ZooError(f"Trips come from a file, folder, glob, DataFrame or a list of those, not {source!r}.")
    parts.unread += [name for path, name in unread.items() if path.resolve() not in seen]
    return parts


def _files(path: Path, unread: dict[Path, str]) -> list[Path]:
    if path.is_file():
        return [path]
    matches = [path] if path.is_dir() else map(Path, sorted(glob.glob(str(path), recursive=True)))  # noqa: PTH207
    visible = [match for match in matches if match.name != NEURADP_NODES]
    named = [match for match in visible if match.is_file()]
    files = list(named)
    for folder in filter(Path.is_dir, visible):
        names = [file.relative_to(folder).as_posix() for file in sorted(folder.rglob("*")) if file.is_file()]
        chosen, others = _choose(names, is_deep=folder != path)
        if named:  # a glob that names files means those alone
            unread |= {folder / name: f"{folder.name}/" for name in chosen if "**" not in str(path)}
        else:
            files += [folder / name for name in chosen]
            unread |= {folder / name: re.sub("/.*", "/", name) for name in others}
    if not files:
        raise ZooError(f"No parquet or CSV file found at {path}.")
    return files


def _choose(names: list[str], is_deep: bool) -> tuple[list[str], list[str]]:
    """Of the paths in a folder or an archive, those to read and the others. Hidden ones are neither."""
    paths = [path for path in map(PurePosixPath, names) if path.name != NEURADP_NODES]
    paths = [path for path in paths if not any(part.startswith((".", "__MACOSX")) for part in path.parts)]
    data = [path for path in paths if not any(map(_NO_DATA.match, path.parts))]
    for pattern, goes_deep in _FOLDER_CHOICES:
        near = data if goes_deep or is_deep else [path for path in data if len(path.parts) == 1]
        if chosen := {path for path in near if re.fullmatch(pattern, path.name.lower())}:
            return [str(path) for path in paths if path in chosen], [str(path) for path in paths if path not in chosen]
    return [], list(map(str, paths))


def _tables_in(path: Path | zipfile.Path, unread: list[str]) -> list[File]:
    with open_bytes(path) as file:
        start = file.read(512).removeprefix(b"\xef\xbb\xbf")
        kind = next((kind for kind, signature in _KINDS.items() if re.match(signature, start)), None)
        members = zipfile.ZipFile(file).namelist() if kind == "zip" else []
        if kind == "workbook" or {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(members):
            sheets = workbooks.sheet_names(file, str(path))
            return [File(path, "workbook", sheet) for sheet in sheets]
    if kind == "zip":
        chosen, others = _choose([name for name in members if not name.endswith("/")], is_deep=True)
        if not isinstance(path, Path):
            raise ZooError(f"{path} is a zip archive inside another. Unpack the outer one first.")
        if not chosen:
            raise ZooError(f"{path} is a zip archive with no CSV or parquet file in it.")
        unread += [f"{path.name}/{name}" for name in others]
        archive = zipfile.Path(path)
        return [table for name in chosen for table in _tables_in(archive / name, unread)]
    if what := next((what for signature, what in _NOT_TABLES.items() if re.match(signature, start)), None):
        raise ZooError(f"{path} is {what}")
    suffix = PurePosixPath(path.name).suffix.lower()
    if kind is None and suffix in (".xlsx", ".zip") and not re.search(rb"[,;\t]", start):
        raise ZooError(f"{path} is not the {suffix} file that its name says, or is damaged. {_SAVE_AGAIN}")
    return [File(path, kind or ("parquet" if suffix in _PARQUET_SUFFIXES else "text"))]


@contextmanager
def open_bytes(path: Path | zipfile.Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError) as error:  # the last: a locked archive
        raise ZooError(f"{path} cannot be read, or is cut off: {error}") from None


@contextmanager
def open_text(file: File, encoding: str) -> Iterator[TextIO]:
    """The file as text with plain line ends. A sheet is given as CSV."""
    with open_bytes(file.path) as content:
        if file.sheet is not None:
            yield workbooks.sheet_as_csv(content, file.sheet, str(file))
            return
        try:
            yield io.TextIOWrapper(
                gzip.GzipFile(fileobj=content) if file.kind == "gzip" else content,
                "utf-8-sig" if encoding == "utf-8" else encoding,
            )
        except UnicodeError:
            raise NotTextError(
                f"{file} is not {encoding} text. If it is a table, name its encoding, as in data.encoding=cp1252 or "
                "data.encoding=utf-16."
            ) from None
