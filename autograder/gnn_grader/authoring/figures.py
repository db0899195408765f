"""Puts a lesson's SVG figures inside its notebook, in the course's colours, and as PNG: Colab shows no SVG there."""

import base64
import contextlib
import hashlib
import io
import re
from html import escape
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image, PngImagePlugin

from gnn_grader.authoring.problems import AuthoringError, blaming
from gnn_grader.authoring.script import ScriptCell
from gnn_kit.display.palette import CATEGORICAL
from gnn_kit.files import write_whole

_IMAGE = re.compile(r"!\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\((?!https?:|data:)([^)]+)\)")
_GREY = "#6b7280"
_CARD = "#f8fafc"  # An image cannot see the page's theme, so each figure brings its own background.
_ZOOM = 2  # For sharp text on dense screens.
_MOST_COLOURS = 96
_DRAWN_FROM = "drawn from"

_COLOURS = "".join(
    f".c{n}{{fill:{colour}}}.s{n}{{stroke:{colour}}}.t{n}{{fill:{colour};fill-opacity:.2;stroke:{colour}}}"
    f".arrow.s{n}{{marker-end:url(#head{n})}}"
    for n, colour in enumerate(CATEGORICAL)
)
_HEADS = "".join(
    f'<marker id="head{n}" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="9" markerHeight="9" '
    f'markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L10 5L0 10z" fill="{colour}"/></marker>'
    for n, colour in [("", _GREY), *enumerate(CATEGORICAL)]
)
_PRELUDE = (
    "<style>text{font-size:14px;font-family:sans-serif;fill:#1f2937;text-anchor:middle;dominant-baseline:central}"
    f".title{{font-weight:600}}.note{{font-size:12px;fill:#4b5563}}.math{{font-style:italic;font-size:16px;font-family:serif}}"
    ".left{text-anchor:start}.right{text-anchor:end}.light{fill:#fff}.faint{opacity:.3}"
    f".node,.box{{fill:#fff;stroke:{_GREY};stroke-width:1.5}}"
    f".edge,.arrow{{fill:none;stroke:{_GREY};stroke-width:1.5}}.arrow{{marker-end:url(#head)}}"
    f".thick{{stroke-width:3}}.dashed{{stroke-dasharray:5 4}}{_COLOURS}</style>"
    f"<defs>{_HEADS}</defs>"
)


def embed_figures(cell: ScriptCell) -> str:
    """The cell's text, with each `![alt](figures/name.svg)` turned into a data address."""

    def embed(image: re.Match[str]) -> str:
        alt, path = " ".join(image[1].split()), cell.place.path.parent / image[2]
        if not alt or path.suffix != ".svg" or not path.is_file():
            raise AuthoringError(
                cell.place, f"{image[2]} should be an SVG file in the lesson's folder, with alt text."
            )
        with blaming(cell.place):
            svg = path.read_text(encoding="utf-8")
            _, _, width, _ = ElementTree.fromstring(svg).attrib["viewBox"].split()
            picture = base64.b64encode(_as_png(_styled(svg), path.with_suffix(".png"))).decode()
        return f'<img alt="{escape(alt)}" width="{float(width):.0f}" src="data:image/png;base64,{picture}">'

    return _IMAGE.sub(embed, cell.source)


def _styled(svg: str) -> str:
    rounded = re.sub(r'<rect\b(?![^>]*\brx=)(?=[^>]*class="[^"]*\bbox\b)', '<rect rx="6"', svg)
    return re.sub(r"<svg\b[^>]*>", lambda tag: tag[0] + _PRELUDE, rounded, count=1)


def _as_png(svg: str, kept: Path) -> bytes:
    """It is kept beside the SVG: drawn again elsewhere, it could differ by a pixel, and the lesson's version too."""
    digest = hashlib.sha256(svg.encode()).hexdigest()
    if kept.exists():
        with Image.open(kept) as stored:
            drawn_from = stored.info.get(_DRAWN_FROM)
        if drawn_from == digest:
            return kept.read_bytes()
        if drawn_from is None:  # The author's own picture, which only shares the name.
            return _drawn(svg, digest)
    png = _drawn(svg, digest)
    with contextlib.suppress(OSError):
        write_whole(kept, png)
    return png


def _drawn(svg: str, digest: str) -> bytes:
    import matplotlib  # Slow to import, and needed only for its fonts.
    import resvg_py

    full = resvg_py.svg_to_bytes(
        svg,
        zoom=_ZOOM,
        font_dirs=[str(Path(matplotlib.get_data_path(), "fonts", "ttf"))],
        sans_serif_family="DejaVu Sans",
        serif_family="DejaVu Serif",
        monospace_family="DejaVu Sans Mono",
        background=_CARD,
    )
    label, png = PngImagePlugin.PngInfo(), io.BytesIO()
    label.add_text(_DRAWN_FROM, digest)
    few_colours = (
        Image.open(io.BytesIO(full)).convert("RGB").quantize(_MOST_COLOURS, Image.Quantize.FASTOCTREE)
    )
    few_colours.save(png, "PNG", optimize=True, pnginfo=label)
    return png.getvalue()
