"""The models that ship with the package."""

from pathlib import Path

from zoo.storage import shipped


def published_folders() -> dict[str, Path]:
    """Hidden folders are drafts that a publication is still writing."""
    return {file.parent.name: file.parent for file in sorted(shipped("checkpoints").glob("[!.]*/model.json"))}


def list_models() -> list[str]:
    """The names that `zoo.load` knows. `dispatch-zoo models` shows their scores."""
    return list(published_folders())
