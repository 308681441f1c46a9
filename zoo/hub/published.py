"""The models that ship with the package."""

from pathlib import Path

from zoo.storage import shipped


def published_folders() -> dict[str, Path]:
    return {file.parent.name: file.parent for file in sorted(shipped("checkpoints").glob("*/model.json"))}
