import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from nbconvert.filters import markdown2html

from gnn_grader.outputs.autograded import inert_markdown

PIECES = [
    *(
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "</div>",
        "</pre>",
        "<!--",
        "<http://x.test>",
    ),
    *(
        "[a](javascript:alert(1))",
        "![a](attachment:b)",
        "[a]: javascript:alert(1)",
        "[a]",
        "```mermaid",
        "~~~",
    ),
    *(
        "$",
        "$$",
        "`",
        "\\begin{x}",
        "\\end{x}",
        "\n",
        "\n\n",
        "    ",
        "> ",
        "# ",
        "| a |",
        "&lt;",
        "<",
        "\\",
        "b",
        '"',
    ),
]


@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_a_students_markdown_makes_no_live_markup(text):
    for tag in BeautifulSoup(markdown2html(inert_markdown(text)), "html.parser").find_all():
        assert tag.name not in ("script", "img", "iframe", "style")
        assert not any(name.startswith("on") for name in tag.attrs)
        assert tag.get("href", "#").startswith("#")


@pytest.mark.parametrize("text", ["If $a<b$ then\n\n[x](y) & <b>so</b>", r"$\href{javascript:1}{x}$"])
def test_risky_text_is_shown_to_the_letter(text):
    assert BeautifulSoup(markdown2html(inert_markdown(text)), "html.parser").get_text().strip() == text


def test_ordinary_markdown_is_left_alone():
    text = "**Hubs** get $d_i^{-1/2} < 1$:\n\n- `adj[0]`"
    assert inert_markdown(text) == text
