"""A command's help is its config file, comments and all."""

from zoo.settings.groups import choices
from zoo.storage import shipped


def help_text(command: str) -> str:
    blocks = (shipped("configs") / f"{command}.yaml").read_text(encoding="utf-8").strip().split("\n\n")
    defaults = next((block for block in blocks if block.startswith("defaults:")), "")
    groups = [line.strip(" -").split(":") for line in defaults.splitlines()[1:] if ":" in line]
    lines = [f"{group}:{default}  # one of: {', '.join(choices(group))}" for group, default in groups]
    return "\n\n".join("\n".join(lines) if block is defaults else block for block in blocks)
