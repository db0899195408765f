"""A Sphinx extension that makes "lesson 05" and "lessons 04 and 06" in the prose into links."""

import re

from docutils import nodes
from sphinx.application import Sphinx

_MENTION = re.compile(r"\b[Ll]essons?\s\d\d\b(?:(?:,|,? and|,? or| to) \d\d\b)*")


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", _link_lessons)


def _link_lessons(app: Sphinx, tree: nodes.document, page: str) -> None:
    pages = {name.partition("_")[0]: name for name in app.env.found_docs if name != page}
    for text in list(tree.findall(nodes.Text)):
        if not isinstance(text.parent, nodes.paragraph | nodes.strong | nodes.emphasis):
            continue
        pieces: list[nodes.Node] = []
        done = 0
        for mention in _MENTION.finditer(text):
            for number in re.finditer(r"(?:^\D+)?(\d\d)", mention[0]):
                if number[1] in pages:
                    address = app.builder.get_relative_uri(page, pages[number[1]])
                    before = text[done : mention.start() + number.start()]
                    pieces += [
                        nodes.Text(before),
                        nodes.reference("", number[0], refuri=address, internal=True),
                    ]
                    done = mention.start() + number.end()
        if pieces:
            text.parent.replace(text, [*pieces, nodes.Text(text[done:])])
