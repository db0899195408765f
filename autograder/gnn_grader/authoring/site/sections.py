"""A Sphinx extension that lists each section's prose for `static/search.js`. Sphinx's own search finds only pages."""

import json
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx

from gnn_grader.authoring.site.pages import FOLD_END, FOLD_START


def setup(app: Sphinx) -> None:
    app.connect("build-finished", _write_sections)


def _write_sections(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    sections = [
        {
            "page": app.builder.get_target_uri(page),
            "lesson": app.env.titles[page].astext(),
            "anchor": section["ids"][0],
            "title": section[0].astext(),
            "text": " ".join(_prose(section)),
        }
        for page in sorted(app.env.found_docs - {"index"})
        for section in app.env.get_doctree(page).findall(nodes.section)
    ]
    Path(app.outdir, "sections.js").write_text(f"const SECTIONS = {json.dumps(sections)};", encoding="utf-8")


def _prose(section: nodes.section) -> Iterator[str]:
    """Without solutions, which an excerpt would give away."""
    is_folded = False
    for child in section.children:
        if isinstance(child, nodes.raw):
            is_folded = FOLD_START in child.astext() or (is_folded and FOLD_END not in child.astext())
        elif not is_folded and not isinstance(child, nodes.section):
            for paragraph in child.findall(nodes.paragraph):
                yield "".join(map(_words, paragraph.findall(nodes.Text)))


def _words(text: nodes.Text) -> str:
    if isinstance(text.parent, nodes.math | nodes.math_block):
        return text.astext() if text.astext().isalnum() else "…"
    return "" if isinstance(text.parent, nodes.raw) else text.astext()
