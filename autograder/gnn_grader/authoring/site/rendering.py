"""Executes the solved lessons and hands them to Sphinx."""

import importlib.util
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat

from gnn_grader.authoring import execute_solved
from gnn_grader.authoring.site.assets import MATHJAX_PACKAGE, MATHJAX_SCRIPT, write_assets
from gnn_grader.authoring.site.front_page import front_page
from gnn_grader.authoring.site.pages import lesson_page, prepared_explorers
from gnn_grader.authoring.site.recording import add_recording_cells
from gnn_grader.errors import UserError
from gnn_grader.model.lesson import Lesson

MOST_KERNELS = 4
STATIC = Path(__file__).with_name("static")
_SETTINGS = {
    "project": "gnn-kit",
    "extensions": ["myst_nb", f"{__package__}.links", f"{__package__}.sections"],
    "myst_enable_extensions": ["dollarmath"],
    "myst_dmath_double_inline": True,
    "nb_execution_mode": "off",
    # A progress bar redraws its line, and this keeps only the last drawing.
    "nb_merge_streams": True,
    "mathjax_path": MATHJAX_SCRIPT,
    # The menu offers renderers that the site does not ship.
    "mathjax3_config": {"options": {"enableMenu": False}},
    "templates_path": [str(STATIC.with_name("templates"))],
    "html_theme": "furo",
    "html_title": "gnn-kit",
    "html_css_files": ["explorer.css", "site.css"],
    "html_js_files": ["explorer.js", "explorers.js", "reading.js"],
    "html_copy_source": False,
    "html_show_copyright": False,
}


def render_site(lessons: Sequence[Lesson], folder: Path) -> Iterator[str]:
    """Write the site to `folder`, and yield a line at each step."""
    if not all(map(importlib.util.find_spec, ("myst_nb", "furo", MATHJAX_PACKAGE))):
        raise UserError(f"The site needs three more packages: pip install myst-nb furo {MATHJAX_PACKAGE}")
    if folder.exists() and any(folder.iterdir()) and not (folder / "searchindex.js").exists():
        raise UserError(f"{folder} holds other files. Name an empty or a new folder.")
    executed = {}
    yield "Running the lessons, and preparing their explorers"
    with ThreadPoolExecutor(min(MOST_KERNELS, os.cpu_count() or 1)) as pool:
        for lesson, notebook in zip(lessons, pool.map(_execute, lessons), strict=True):
            executed[lesson.name] = notebook
            yield f"Ran {lesson.name}"
    _write_site(lessons, executed, folder)
    yield f"Open {folder / 'index.html'}"


def _execute(lesson: Lesson) -> nbformat.NotebookNode:
    # Lessons run side by side, with a core each.
    return execute_solved(lesson, add_recording_cells, {"OMP_NUM_THREADS": "1"})


def _write_site(
    lessons: Sequence[Lesson], executed: Mapping[str, nbformat.NotebookNode], folder: Path
) -> None:
    from sphinx.application import Sphinx

    with tempfile.TemporaryDirectory() as scratch:
        pages, assets = Path(scratch, "pages"), Path(scratch, "assets")
        pages.mkdir()
        write_assets(assets)
        explorers = {name: list(prepared_explorers(notebook).values()) for name, notebook in executed.items()}
        (pages / "index.md").write_text(front_page(lessons, explorers), encoding="utf-8")
        for lesson in lessons:
            nbformat.write(lesson_page(lesson, executed[lesson.name]), pages / f"{lesson.name}.ipynb")
        settings = _SETTINGS | {"html_static_path": [str(STATIC), str(assets)]}
        Sphinx(pages, None, folder, Path(scratch, "trees"), "html", settings, status=None).build()
