"""A model folder as one zip file."""

import shutil
import zipfile
import zlib
from pathlib import Path

from zoo.errors import ZooError
from zoo.hub.folder import FILES
from zoo.storage import atomic


def pack(folder: Path, archive: Path) -> None:
    """The same files always give the same bytes."""
    with atomic(archive) as draft, zipfile.ZipFile(draft, "w") as target:
        for name in FILES:
            if (folder / name).is_file():
                member = zipfile.ZipInfo(name)
                member.external_attr = 0o100644 << 16
                target.writestr(member, (folder / name).read_bytes(), zipfile.ZIP_DEFLATED)


def unpack(archive: Path, folder: Path, origin: str) -> None:
    """Only a model's own files are written, under our names for them: an archive chooses no path and makes no link."""
    try:
        with zipfile.ZipFile(archive) as source:
            members = {member.filename: member for member in source.infolist()}
            tops = [name.removesuffix("model.json") for name in members if f"/{name}".endswith("/model.json")]
            if len(tops) != 1:
                raise ZooError(f"{origin} must hold one model.json, and holds {len(tops)}.")
            for name, most_bytes in FILES.items():
                if (member := members.get(tops[0] + name)) is None:
                    continue
                if member.file_size > most_bytes:
                    raise ZooError(f"{name} in {origin} is over the limit of {most_bytes:,} bytes.")
                # For these two methods zipfile inflates piece by piece, and stops at the declared size.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ZooError(f"{origin} uses a compression other than zip's usual one, deflate.")
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with source.open(member) as packed, (folder / name).open("wb") as file:
                    shutil.copyfileobj(packed, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ZooError(f"{origin} is cut short, altered or not a model's zip archive ({error}).") from None
