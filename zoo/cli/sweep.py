"""`-m`: one run for each combination of Hydra's sweep syntax, each in its own process and folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

import zoo
from zoo.cli.config import default_out, read_config
from zoo.errors import ZooError
from zoo.storage import check_unused

MAX_RUNS = 1000


def sweep(command: str, arguments: list[str]) -> int:
    """A run that fails does not stop the others."""
    outs = [argument.removeprefix("out=") for argument in arguments if argument.startswith("out=")]
    root = Path(outs[-1]).expanduser() if outs else default_out("sweep")
    arguments = [argument for argument in arguments if not argument.startswith("out=")]
    # Only an argument with a comma or a call such as range(3) can sweep; the others reach each run as typed.
    fixed = [x for x in arguments if "," not in x and not re.search(r"=\w+\(.*\)$", x)]
    try:
        parsed = OverridesParser.create().parse_overrides([x for x in arguments if x not in fixed])
        (runs,) = BasicSweeper.split_arguments(parsed, max_batch_size=None)
    except HydraException as error:
        raise ZooError(f"Cannot read the sweep: {str(error).splitlines()[0]}") from None
    if len(runs) > MAX_RUNS:
        raise ZooError(f"This sweep has {len(runs):,} runs; the limit is {MAX_RUNS:,}.")
    folders = []
    for number, overrides in enumerate(runs):
        read_config(command, [*fixed, *overrides])
        swept = [text for text, override in zip(overrides, parsed, strict=True) if override.is_sweep_override()]
        folders.append(root / re.sub(r"[^\w.-]+", "-", "_".join([str(number), *swept]))[:100])
        check_unused(folders[-1])

    search_path = os.pathsep.join(filter(None, [str(Path(zoo.__file__).parents[1]), os.environ.get("PYTHONPATH")]))
    failed = []
    for folder, overrides in zip(folders, runs, strict=True):
        print(f"Sweep: {folder}", flush=True)
        call = [sys.executable, "-m", "zoo.cli.main", command, *fixed, *overrides, f"out={folder}"]
        if subprocess.run(call, env=os.environ | {"PYTHONPATH": search_path}, check=False).returncode:
            failed.append(str(folder))
    if failed:
        raise ZooError(f"{len(failed)} of {len(runs)} runs failed: {', '.join(failed)}.")
    return 0
