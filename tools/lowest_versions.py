"""Print the lowest version of each dependency that `pyproject.toml` allows, as requirements for pip."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in project["dependencies"]:
    if not requirement.startswith("torch>"):  # another torch would bring several GB of CUDA
        print(requirement.replace(">=", "=="))
