"""The notebook that the course opens on: the map of the lessons and the student's progress."""

import base64
import contextlib
import json
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from gnn_kit.checks.notebook import show
from gnn_kit.files import write_whole
from gnn_kit.workspace.lesson_map import map_svg
from gnn_kit.workspace.standing import Standing, corrections, progress_text, read_standings, up_next

START_PAGE = "start.ipynb"

_WELCOME = """\
# Graph neural networks, built by hand

You write each layer yourself, a check tells you at once what is wrong with it, and then it trains on real data.
You need Python, matrix multiplication, and to have trained a small network in PyTorch."""

_GUIDE = """\
## How a lesson works

Run the cells from the top with **Shift+Enter**. *Run All* stops at the first exercise that you have not passed.

| To | Do this |
|:--|:--|
| Answer an exercise | Replace `raise NotImplementedError()` with your code, run that cell, then run the check below it |
| Get a hint | Open *Hint 1* under a check, or run `lesson.hint("exercise_id")` in a new cell |
| Try your code on the inputs that failed | `lesson.inputs("exercise_id")` |
| Read the code of a folded cell | Click it |
| Update the map above | Run its cell |
| Begin a lesson again | `gnn-kit fresh 06_gcn` in a terminal here. Your own copy stays |
| Check a saved notebook from the top | `gnn-kit verify 06_gcn` |
"""

_ALONE = """\
| See a worked solution | `lesson.solution("exercise_id")` |
| Read every lesson solved and explained | `gnn-grader build --solved solved` |
"""


def show_progress(folder: str | Path = ".") -> None:
    """Show the map of the lessons in a course folder, with what is passed and what comes next."""
    standings = _standings(Path(folder))
    show(progress_text(standings), {"text/markdown": _markdown(standings)})


def write_start_page(folder: Path) -> None:
    """Make the page, or update the map in it and leave whatever else the student has put there."""
    path, standings = folder / START_PAGE, _standings(folder)
    guide = _GUIDE + _ALONE * (standings[0].outline.edition == "practice")
    code = "from gnn_kit import show_progress\n\nshow_progress()"
    cells = [
        {"cell_type": "markdown", "id": "welcome", "metadata": {}, "source": _WELCOME},
        {"cell_type": "code", "id": "progress", "metadata": {}, "source": code, "execution_count": None},
        {"cell_type": "markdown", "id": "guide", "metadata": {}, "source": guide},
    ]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    fresh = json.dumps(
        {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    )
    shown = {"text/plain": progress_text(standings), "text/markdown": _markdown(standings)}
    # A page that is no longer a notebook is still the student's file.
    with contextlib.suppress(ValueError, KeyError, TypeError):
        page = json.loads(path.read_bytes() if path.exists() else fresh)
        for cell in page["cells"]:
            if cell["id"] == "progress" and cell["cell_type"] == "code":
                cell["outputs"] = [{"output_type": "display_data", "metadata": {}, "data": shown}]
        write_whole(path, json.dumps(page, indent=1))


def _standings(folder: Path) -> list[Standing]:
    standings = read_standings(folder)
    if not standings:
        raise FileNotFoundError(f"There are no lessons in {folder.resolve()}.")
    return standings


def _markdown(standings: Sequence[Standing]) -> str:
    def link(item: Standing) -> str:
        copy = "" if item.folder.name == item.outline.name else f" ({item.folder.name})"
        return f"[{item.outline.title}{copy}]({quote(f'{item.folder.name}/{item.outline.name}.ipynb')})"

    following = up_next(standings)
    picture = base64.b64encode(map_svg(standings).encode()).decode()
    lines = [
        f"**Next:** {link(following)}, at `{following.next_exercise}`."
        if following
        else "**Every exercise is done.**",
        "",
        *(f"{line}\n" for line in corrections(standings)),
        f'<img alt="A map of the lessons, as in the table below" src="data:image/svg+xml;base64,{picture}">',
        "",
        "| | Lesson | Needs | Takes | Progress |",
        "|---|:--|:--|--:|:--|",
        *(
            f"| {item.mark} | {link(item)} | {item.needs} | {item.outline.minutes} min | {item.tally} |"
            for item in standings
        ),
    ]
    return "\n".join(lines)
