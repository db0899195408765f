"""The folder that student code starts in, and the environment that it sees."""

import contextlib
import math
import os
import stat
import sys
import tempfile
import uuid
from pathlib import Path

_FOLDER_VARIABLES = ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "MPLCONFIGDIR", "TORCHINDUCTOR_CACHE_DIR")
# Without these, some installations of Python do not start.
_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT")
_FIXED = {
    "NBGRADER_EXECUTION": "autograde",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PYTHONSAFEPATH": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
    "JOBLIB_MULTIPROCESSING": "0",
    "CUDA_VISIBLE_DEVICES": "",
    # A compiler cannot be started, so `torch.compile` must leave the code as it is.
    "TORCHDYNAMO_DISABLE": "1",
    "MPLBACKEND": "agg",
    "USERNAME": "student",
}
_BLOCK_BYTES = 4096
_MAX_DEPTH = 12


def environment(folder: Path) -> dict[str, str]:
    """Nothing of the instructor's environment but what Python needs to find its libraries."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    libraries = os.pathsep.join(entry for entry in sys.path if entry and Path(entry) != Path.cwd())
    return inherited | _FIXED | dict.fromkeys(_FOLDER_VARIABLES, str(folder)) | {"PYTHONPATH": libraries}


def move_into(folder: Path) -> None:
    folder.mkdir()
    os.chdir(folder)
    os.environ.update(dict.fromkeys(_FOLDER_VARIABLES, str(folder)))
    tempfile.tempdir = str(folder)


def bytes_in(folder: Path, depth: int = _MAX_DEPTH) -> float:
    """The size of a folder's files, counting a block for each so that empty ones add up too."""
    total = 0.0
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        for path in folder.iterdir():
            with contextlib.suppress(FileNotFoundError):
                total += max((status := path.lstat()).st_size, _BLOCK_BYTES)
                if stat.S_ISDIR(status.st_mode):
                    total += bytes_in(path, depth - 1) if depth else math.inf
    return total


def empty_folder(folder: Path) -> None:
    """What lies in a subfolder is moved up first, since it may be nested deeper than a path can say."""
    while paths := list(folder.iterdir()):
        for path in paths:
            if path.is_dir() and not path.is_symlink():
                for inner in list(path.iterdir()):
                    inner.rename(folder / uuid.uuid4().hex)
                path.rmdir()
            else:
                path.unlink()
