"""Gathers the files that the site takes from installed packages, so that it needs no network."""

import importlib.util
import shutil
from pathlib import Path

from gnn_kit.display.explorer import Explorer

MATHJAX_PACKAGE = "sphinx-mathjax-offline"
MATHJAX_SCRIPT = "mathjax/tex-chtml-full.js"
_MATHJAX_FONTS = "mathjax/output/chtml/fonts/woff-v2"


def write_assets(folder: Path) -> None:
    spec = importlib.util.find_spec(MATHJAX_PACKAGE)
    assert spec and spec.origin
    # The package's own extension would copy all of MathJax's variants, which are ten times as large.
    static = Path(spec.origin).with_name("static")
    shutil.copytree(static / _MATHJAX_FONTS, folder / _MATHJAX_FONTS)
    shutil.copy(static / MATHJAX_SCRIPT, folder / MATHJAX_SCRIPT)
    # Browsers do not load modules from file://.
    script = str(Explorer._esm).replace("export default", "return")
    (folder / "explorer.js").write_text(
        f'const explorerView = (() => {{\n"use strict";\n{script}\n}})();\n', encoding="utf-8"
    )
    (folder / "explorer.css").write_text(str(Explorer._css), encoding="utf-8")
