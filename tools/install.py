"""Makes a virtual environment with the course in it. The Makefile runs this, on whatever Python it is given.

Usage: install.py FOLDER PACKAGE TORCH, where PACKAGE is "." or ".[dev]", and TORCH is "cpu" or "cuda".
"""

import os
import platform
import re
import subprocess
import sys
from pathlib import Path

PINS = Path(__file__).resolve().parent.parent / "constraints.txt"
CPU_INDEX = os.environ.get("TORCH_INDEX", "https://download.pytorch.org/whl/cpu")
LOWEST_TORCH = "torch>=2.5"
NO_WHEEL = """\
No ready-made {package} could be had for Python {python} on {system}.
If the network is down, connect and run this again. Otherwise, take one of these routes:
  another Python    delete {folder}, then run: make lab PYTHON=python3.12   (not on an Intel Mac)
  conda             conda env create -f environment.yml && conda activate gnn-kit && gnn-kit start
  Colab             see docs/students.md"""


def main(folder: str, package: str, torch: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Python 3.11 or later is needed: try make lab PYTHON=python3.12")
    if torch not in ("cpu", "cuda"):
        sys.exit(f"TORCH is cpu or cuda, not {torch!r}.")

    def give_up(what: str) -> None:
        system = platform.platform(terse=True) + " " + platform.machine()
        sys.exit(
            NO_WHEEL.format(package=what, python=platform.python_version(), system=system, folder=folder)
        )

    def install(*arguments: str) -> bool:
        # Building torch or SciPy from source would take an hour, and then fail.
        options = ["--only-binary=:all:", "--no-compile", "--disable-pip-version-check"]
        return run(f"{folder}/bin/python", "-m", "pip", "install", *options, *arguments)

    say(f"1 of 4: making {folder}")
    if not Path(folder, "bin", "pip").exists() and not run(sys.executable, "-m", "venv", folder):
        sys.exit(
            "Python could not make a virtual environment. On Debian or Ubuntu: sudo apt install python3-venv"
        )

    say("2 of 4: installing torch")
    pinned_torch = re.findall(r"(?m)^torch==\S+", PINS.read_text())[0]
    # The usual index has only the CUDA build for Linux. Elsewhere its build is the small one.
    wants_cpu_index = torch == "cpu" and sys.platform == "linux"
    impatiently = ["--index-url", CPU_INDEX, "--retries=0", "--timeout=10"]
    if not (wants_cpu_index and install("--no-deps", *impatiently, pinned_torch)):
        if wants_cpu_index:
            say(
                "The CPU build cannot be reached. Taking the usual index's, which may be 2.7 GB (Ctrl-C stops)."
            )
        if not (install("--no-deps", pinned_torch) or install("--no-deps", LOWEST_TORCH)):
            give_up("torch")

    say("3 of 4: installing JupyterLab and the course")
    if not install("--constraint", str(PINS), "--editable", package):
        say("The tested versions do not exist for this system. Taking the newest that do.")
        if not install("--editable", package):
            give_up("set of packages")

    # On all cores, where pip would use one. Confined code cannot store what it compiles.
    say("4 of 4: compiling")
    run(
        f"{folder}/bin/python",
        "-W",
        "ignore",
        "-m",
        "compileall",
        "-qq",
        "-j0",
        "-x",
        "/tests/",
        f"{folder}/lib",
    )


def run(*command: str) -> bool:
    return subprocess.run(command).returncode == 0


def say(text: str) -> None:
    print(f"\n==> {text}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
