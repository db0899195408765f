"""The ways in which real submissions go wrong."""

import codecs
import copy
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

JsonNotebook = dict[str, Any]
Files = dict[str, bytes]
Fair = Literal["unharmed", "loses_exercise", "needs_review", "unreadable"]


@dataclass(frozen=True)
class Draft:
    """A student's notebook, which damage may change, and the exercise that the damage falls on."""

    lesson: str
    notebook: JsonNotebook
    released: JsonNotebook
    exercise: str
    answer_name: str

    @property
    def file_name(self) -> str:
        return f"{self.lesson}.ipynb"

    @property
    def cells(self) -> list[dict[str, Any]]:
        cells: list[dict[str, Any]] = self.notebook["cells"]
        return cells

    @property
    def answer(self) -> dict[str, Any]:
        return next(cell for cell in self.cells if cell["id"] == self.exercise)

    @property
    def place(self) -> int:
        """Of the answer cell. Its test cell is the next one with nbgrader's metadata."""
        return self.cells.index(self.answer)


@dataclass(frozen=True)
class Damage:
    """`apply` changes the draft's notebook, or returns the files to hand in instead of it."""

    apply: Callable[[Draft], Files | None]
    fair: Fair
    usual: bool


DAMAGE: dict[str, Damage] = {}


def _damage(fair: Fair, usual: bool = True) -> Callable[[Callable[[Draft], Files | None]], None]:
    def register(apply: Callable[[Draft], Files | None]) -> None:
        DAMAGE[apply.__name__] = Damage(apply, fair, usual)

    return register


def saved(notebook: JsonNotebook) -> bytes:
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode()


def code_cell(source: str, cell_id: str) -> dict[str, Any]:
    return {
        "cell_type": "code",
        "id": cell_id,
        "metadata": {},
        "source": source,
        "outputs": [],
        "execution_count": None,
    }


@_damage("unharmed")
def answer_duplicated(draft: Draft) -> None:
    draft.cells.insert(draft.place, copy.deepcopy(draft.answer) | {"id": "copy"})


@_damage("unharmed")
def test_deleted(draft: Draft) -> None:
    draft.cells.remove(
        next(cell for cell in draft.cells[draft.place + 1 :] if "nbgrader" in cell["metadata"])
    )


@_damage("unharmed")
def metadata_stripped(draft: Draft) -> None:
    for cell in draft.cells:
        cell["metadata"] = {}
        del cell["id"]
    draft.notebook["nbformat_minor"] = 2


@_damage("unharmed")
def answer_in_new_cell(draft: Draft) -> None:
    draft.cells.insert(draft.place + 1, code_cell(draft.answer["source"], "new"))
    draft.answer["source"] = next(
        cell["source"] for cell in draft.released["cells"] if cell["id"] == draft.exercise
    )


@_damage("unharmed")
def colab_setup(draft: Draft) -> None:
    draft.cells.insert(
        0, code_cell("!pip install torch\nfrom google.colab import drive\ndrive.mount('/content')", "colab")
    )


@_damage("unharmed")
def renamed(draft: Draft) -> Files:
    return {f"{draft.lesson} (1).ipynb": saved(draft.notebook)}


@_damage("unharmed")
def beside_the_original(draft: Draft) -> Files:
    return {f"Copy of {draft.file_name}": saved(draft.notebook), draft.file_name: saved(draft.released)}


@_damage("unharmed")
def saved_on_windows(draft: Draft) -> Files:
    return {draft.file_name: codecs.BOM_UTF8 + saved(draft.notebook).replace(b"\n", b"\r\n")}


@_damage("unharmed")
def exported_from_colab(draft: Draft) -> Files:
    parts = [
        cell["source"] if cell["cell_type"] == "code" else f'"""{cell["source"]}"""' for cell in draft.cells
    ]
    script = "# -*- coding: utf-8 -*-\n" + "\n\n".join(parts).replace('"""\n\n"""', "\n\n") + "\n"
    return {f"{draft.lesson}.py": script.encode()}


@_damage("loses_exercise")
def syntax_error(draft: Draft) -> None:
    draft.answer["source"] = f"def {draft.answer_name}(*args:\n    return args[0]"


@_damage("loses_exercise", usual=False)
def endless_loop(draft: Draft) -> None:
    draft.answer["source"] = f"def {draft.answer_name}(*args, **kwargs):\n    while True:\n        pass"


@_damage("unreadable")
def truncated(draft: Draft) -> Files:
    content = saved(draft.notebook)
    return {draft.file_name: content[: len(content) // 2]}


@_damage("unreadable")
def printed_to_pdf(draft: Draft) -> Files:
    return {f"{draft.lesson}.pdf": b"%PDF-1.7\n%%EOF\n"}


@_damage("needs_review")
def two_attempts(draft: Draft) -> Files:
    first = saved(draft.notebook)
    draft.answer["source"] = f"def {draft.answer_name}(*args):\n    return args[0]"
    return {draft.file_name: first, f"{draft.lesson} final.ipynb": saved(draft.notebook)}
