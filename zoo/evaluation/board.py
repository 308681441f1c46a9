"""A private folder through which a comparison offers jobs to its workers, and they hand back what they played.

Files keep large results out of pipes, which would stall a worker whenever the main process is playing too.
"""

import pickle
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle


class Job(NamedTuple):
    """One player on one day under one seed."""

    number: int
    player: int
    day: int
    seed: int
    takes_notes: int = 1


class Board:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def offer(self, job: Job) -> None:
        self._offer_file(job).touch()

    def offers(self) -> list[Job]:
        return sorted(Job(*map(int, file.stem.split("_"))) for file in self.folder.glob("*.offer"))

    def claim(self, job: Job) -> bool:
        """True for just one of the processes that try."""
        try:
            self._offer_file(job).unlink()
        except OSError:
            return False
        return True

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def put(self, name: str, value: Any, **known: Any) -> None:
        """`known` objects are stored by name alone, and `get` must be given them too."""
        names, draft = {id(each): key for key, each in known.items()}, self.folder / f"{name}.draft"

        class Writer(cloudpickle.Pickler):  # which also carries classes that were defined in a script or a notebook
            def persistent_id(self, each: Any) -> str | None:
                return names.get(id(each))

        with draft.open("wb") as file:
            Writer(file).dump(value)
        draft.replace(self.folder / name)

    def get(self, name: str, **known: Any) -> Any:
        class Reader(pickle.Unpickler):
            def persistent_load(self, key: str) -> Any:
                return known[key]

        with (self.folder / name).open("rb") as file:
            return Reader(file).load()

    def remove(self, name: str) -> None:
        (self.folder / name).unlink()

    def _offer_file(self, job: Job) -> Path:
        return self.folder / f"{'_'.join(map(str, job))}.offer"
