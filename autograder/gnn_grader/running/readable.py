"""Which files student code may read: Python, its libraries and gnn_kit, less whatever holds answers."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

import gnn_kit

_SYSTEM_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64")
_SYSTEM_FILES = (
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/usr/share/zoneinfo",
    "/sys/devices/system/cpu",
    "/dev/urandom",
)


def import_folders() -> set[Path]:
    """Where imports come from. A checkout on `sys.path` is not among them: it holds the solutions."""
    entries = [entry for entry in map(Path, sys.path) if not os.path.lexists(entry / "pyproject.toml")]
    installed = [str(entry) for entry in entries if any(entry.glob("*.dist-info"))]
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), *installed, *gnn_kit.__path__]
    return {Path(folder).resolve() for folder in folders if Path(folder).is_dir()}


def readable_paths(hidden: Iterable[Path]) -> set[Path]:
    """Files and whole folders, none of which holds a hidden path.

    A library folder that lies inside a hidden one, such as a virtual environment in the course, is readable.
    """
    imported = import_folders()
    prefixes = [f"{prefix}/lib" for prefix in (sys.prefix, sys.base_prefix)]
    libraries = {Path(folder).resolve() for folder in (*_SYSTEM_LIBRARIES, *prefixes)}
    # Another Python's packages may include another copy of the solutions.
    foreign = {
        path.resolve() for folder in libraries for path in folder.glob("python*/*-packages")
    } - imported
    answers = [folder / name for folder in imported for name in ("gnn_grader", "gnn_kit/course")]
    answers += [Path(gnn_kit.__path__[0], "course"), Path(__file__).parents[1]]
    secret = {path.resolve() for path in (*hidden, *foreign, *answers) if path.exists()}
    roots = imported | libraries | {Path(file).resolve() for file in _SYSTEM_FILES}
    return {path for root in roots if root.exists() for path in _carve(root, secret)}


def _carve(path: Path, secret: set[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder with a secret in it is allowed entry by entry."""
    inside = {item for item in secret if item.is_relative_to(path)}
    if not inside:
        yield path
    elif path not in inside:
        for entry in path.iterdir():
            # A rule on a link would apply to its target, wherever that is.
            if not entry.is_symlink():
                yield from _carve(entry, inside)
