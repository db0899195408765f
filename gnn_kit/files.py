"""Writes files so that a kill or a full disk leaves the old content or the new, never a part."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

DRAFT_PREFIX = ".draft-"


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A hidden place to make a file or a folder in. It takes the place of `path` if the block ends well."""
    target = path.resolve()
    if target.is_char_device() or path.is_fifo():
        # Such as /dev/stdout, which must be written to and not replaced.
        yield path
        return
    # It keeps its ending. nbgrader releases a forgotten file of any kind but a hidden notebook.
    draft, old = (
        target.with_name(f"{DRAFT_PREFIX}{os.getpid()}{age}-{target.name[-80:]}") for age in ("", "old")
    )
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove(draft)
        yield draft
        if target.is_dir() and draft.is_dir():
            target.rename(old)
        elif target.is_file() and os.name == "nt":
            target.chmod(stat.S_IWRITE)  # Windows does not replace a read-only file.
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        _remove(draft)
        if target.exists():
            _remove(old)


def write_whole(path: Path, content: bytes | str, mode: int = 0o666) -> None:
    """Text is written as UTF-8. `mode` is narrowed by the umask."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    with (
        drafting(path) as draft,
        open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file,
    ):
        file.write(data)


def remove_drafts(folder: Path) -> None:
    """Those that a kill left behind. No other process may be writing in the folder."""
    for path in list(folder.rglob(f"{DRAFT_PREFIX}*")):
        _remove(path)


def explained(error: OSError) -> str:
    """One line that names the file and the cause."""
    return (
        f"Cannot use {error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
    )


def _remove(path: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
