"""Students' names and file names: made safe for the disk, or split into words to compare."""

import re
import unicodedata
from pathlib import PurePosixPath

from gnn_kit.text import printable


def file_name(text: str) -> str:
    """One path component that every file system takes, and that nbgrader will not read as a pattern."""
    path = PurePosixPath(re.sub(r'[<>:"/\\|?*\[\]{}]', "_", printable(text)).strip(" .") or "_")
    return (path.stem.encode()[:150].decode(errors="ignore")) + path.suffix[:12]


def words(name: str) -> list[str]:
    """A name's words, in lower case and without accents."""
    letters = (c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", "".join(letters)))
