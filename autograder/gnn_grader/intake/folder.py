"""Lists what a student handed in, without following a link out of the folder or changing anything in it."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from gnn_grader.model.settings import GraderSettings
from gnn_kit.reading.document import UnreadableError

MAX_FILES = 5_000
EXCHANGE_FILES = ("timestamp.txt", "submission_secret.txt")
_CLUTTER = ("__MACOSX", "__pycache__")


@dataclass(frozen=True)
class HandedIn:
    """One entry of a submission."""

    path: Path
    name: PurePosixPath
    """Relative to the submission's folder."""
    refusal: str | None = None
    """Why it is not to be opened."""

    def read(self) -> bytes:
        if self.refusal:
            raise UnreadableError(self.refusal)
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise UnreadableError(f"cannot be opened ({error.strerror})") from None


def list_files(folder: Path, limits: GraderSettings) -> list[HandedIn]:
    """Everything in the folder but hidden files, by name."""
    if folder.is_symlink():
        return [HandedIn(folder, PurePosixPath(folder.name), "is a symbolic link, which is not followed")]
    files = []
    pending = [(folder, PurePosixPath())]
    while pending:
        directory, inside = pending.pop()
        try:
            entries = [
                entry
                for entry in os.scandir(directory)
                if entry.name[0] != "." and entry.name not in _CLUTTER
            ]
            for entry in entries:
                name = inside / entry.name
                refusal = _refusal(entry, len(name.parts), limits)
                if entry.is_dir(follow_symlinks=False) and not refusal:
                    pending.append((Path(entry), name))
                else:
                    files.append(HandedIn(Path(entry), name, refusal))
        except OSError as error:
            files.append(HandedIn(directory, inside / directory.name, f"cannot be opened ({error.strerror})"))
        if len(files) + len(pending) > MAX_FILES:
            return [HandedIn(folder, PurePosixPath(folder.name), f"holds more than {MAX_FILES:,} files")]
    return sorted(files, key=lambda file: file.name)


def _refusal(entry: os.DirEntry[str], depth: int, limits: GraderSettings) -> str | None:
    if entry.is_symlink():
        return "is a symbolic link, which is not followed"
    if entry.is_dir():
        return f"is nested more than {limits.nesting} folders deep" if depth > limits.nesting else None
    if not entry.is_file():
        return "is not a regular file"
    if entry.stat().st_size > limits.file_mb * 2**20:
        return f"is larger than the limit of {limits.file_mb:g} MB"
    return None


def fingerprint(files: list[HandedIn]) -> str:
    """Changes whenever a file's name or content does."""
    digest = hashlib.sha256()
    for file in files:
        try:
            content = file.read()
        except UnreadableError as error:
            content = str(error).encode()
        digest.update(os.fsencode(file.name) + b"\0" + hashlib.sha256(content).digest())
    return digest.hexdigest()
