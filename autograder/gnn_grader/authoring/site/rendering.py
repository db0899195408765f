"""Executes the solved lessons and hands them to Sphinx."""

import importlib.util
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import nbformat

from gnn_grader.authoring import execute_solved
from gnn_grader.errors import UserError
from gnn_grader.model.lesson import Lesson

_INDEX = """\
# Graph neural networks, solved and explained

These are the lessons of gnn-kit with every exercise solved, the reasoning behind each solution, and the output of
every cell. You will learn more by trying each exercise first: `gnn-kit start` opens the notebooks, where the checks
and the explorers are live.

```{{toctree}}
:maxdepth: 1

{names}
```
"""

_SETTINGS = {
    "project": "gnn-kit",
    "extensions": ["myst_nb", "gnn_grader.authoring.site.mathml"],
    "myst_enable_extensions": ["dollarmath"],
    "myst_update_mathjax": False,
    "nb_execution_mode": "off",
    # A progress bar redraws its line, and this keeps only the last drawing.
    "nb_merge_streams": True,
    "html_theme": "furo",
    "html_title": "gnn-kit walkthroughs",
    "html_math_renderer": "mathml",
    "html_static_path": [str(Path(__file__).with_name("site.css"))],
    "html_css_files": ["site.css"],
    "html_copy_source": False,
    "html_show_copyright": False,
}


def render_site(lessons: Sequence[Lesson], folder: Path) -> Iterator[str]:
    """Write the site to `folder`, and yield a line at each step."""
    if not all(map(importlib.util.find_spec, ("myst_nb", "furo"))):
        raise UserError("The site needs two more packages: pip install myst-nb furo")
    if folder.exists() and any(folder.iterdir()) and not (folder / "searchindex.js").exists():
        raise UserError(f"{folder} holds other files. Name an empty or a new folder.")
    from sphinx.application import Sphinx

    with tempfile.TemporaryDirectory() as scratch:
        pages = Path(scratch, "pages")
        pages.mkdir()
        (pages / "index.md").write_text(_INDEX.format(names="\n".join(lesson.name for lesson in lessons)))
        for lesson in lessons:
            yield f"Running {lesson.name}"
            nbformat.write(_for_reading(execute_solved(lesson)), pages / f"{lesson.name}.ipynb")
        Sphinx(pages, None, folder, Path(scratch, "trees"), "html", dict(_SETTINGS), status=None).build()
    yield f"Open {folder / 'index.html'}"


def _for_reading(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Without what only works in a live notebook. An explorer keeps its still picture."""

    def is_live_only(cell: nbformat.NotebookNode) -> bool:
        return str(cell.source).startswith(("lesson.poll(", "*Written answer ("))

    notebook.cells = [cell for cell in notebook.cells if not is_live_only(cell)]
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.metadata.get("jupyter", {}).get("source_hidden"):
            cell.metadata.tags, cell.source = ["hide-input"], cell.source.partition("\n")[2]
        for output in cell.get("outputs", []):
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    return notebook
