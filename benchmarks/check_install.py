"""Install from a wheel and from a git URL, each in a new virtual environment, and run the first steps with no network.

python benchmarks/check_install.py [--reuse-dependencies]

The wheel is built from the working tree; the git URL gives the last commit.
"""

import argparse
import os
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

ROOT = Path(__file__).resolve().parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
# Ends the process, since a library could catch an exception and carry on.
NO_NETWORK = """
import os, sys

def refuse_network(event, arguments):
    if event == "socket.getaddrinfo" or (event == "socket.connect" and isinstance(arguments[1], tuple)):
        print("Tried to use the network:", arguments, file=sys.stderr, flush=True)
        os._exit(1)

sys.addaudithook(refuse_network)
"""
IS_INSTALLED = "import sys, zoo, no_network; assert zoo.__file__.startswith(sys.prefix) and zoo.list_models()"


def run(command: list, folder: Path) -> float:
    """Seconds taken. A failure ends the check."""
    started, variables = perf_counter(), {key: x for key, x in os.environ.items() if key != "PYTHONPATH"}
    variables["ZOO_CACHE"] = str(folder / "cache")
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"Failed: {' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return perf_counter() - started


def check(requirement: str, folder: Path, example: str, reuse: bool) -> list[float]:
    venv.create(folder / "venv")
    paths = sysconfig.get_paths("venv", {"base": folder / "venv", "platbase": folder / "venv"})
    python, command = (Path(paths["scripts"]) / name for name in ("python", "dispatch-zoo"))
    run([*PIP, "--python", folder / "venv", "install", *["--no-deps"] * reuse, requirement], folder)
    packages = Path(paths["purelib"])
    (packages / "no_network.py").write_text(NO_NETWORK, encoding="utf-8")
    (packages / "no_network.pth").write_text("import no_network\n", encoding="utf-8")
    if reuse:
        (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib") + "\n", encoding="utf-8")
    run([python, "-c", IS_INSTALLED], folder)
    steps = [command, "train", "model=nondbrem", "debug=smoke"], [command, "eval"], [python, "-c", example]
    return [run(step, folder) for step in steps]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--reuse-dependencies", action="store_true", help="borrow this environment's, to save gigabytes"
    )
    reuse = parser.parse_args().reuse_dependencies
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    if example is None:
        sys.exit("README.md has no Python example.")
    print("| Installed from | `train debug=smoke`, s | `eval`, s | README example, s |\n|---|---|---|---|")
    with TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        run([*PIP, "wheel", "--no-deps", "--wheel-dir", scratch, ROOT], scratch)
        (wheel,) = scratch.glob("*.whl")
        sources = {f"wheel ({wheel.stat().st_size / 1e6:.1f} MB)": str(wheel), "git URL": f"git+{ROOT.as_uri()}"}
        for number, (label, requirement) in enumerate(sources.items()):
            seconds = check(requirement, scratch / str(number), example[1], reuse)
            print(f"| {label} | {' | '.join(f'{x:.0f}' for x in seconds)} |", flush=True)


if __name__ == "__main__":
    main()
