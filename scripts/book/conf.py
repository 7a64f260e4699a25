"""Sphinx's settings for the book: the README, the notebooks and the docs, with nothing fetched when read."""

import nbformat

from scripts.cells import is_folded

project = html_title = "Regret dynamics"
extensions = ["myst_nb", "sphinx-mathjax-offline"]
root_doc = "README"
include_patterns = ["README.md", "notebooks/[0-9]*.ipynb", "docs/*.md", "data/README.md"]
exclude_patterns = [".*", "book", "**/results", "results"]

nb_execution_mode = "off"
nb_code_prompt_show = "Show the code behind this result"
nb_code_prompt_hide = "Hide the code"
nb_merge_streams = True
nb_render_markdown_format = "myst"
myst_enable_extensions = ["amsmath", "dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 4
smartquotes = False  # they would turn --out into a dash
suppress_warnings = ["myst.header"]

html_theme = "furo"
html_static_path = ["book.css"]
html_css_files = ["book.css"]
html_copy_source = False
html_show_copyright = False
html_use_index = False

CONTENTS = """

```{toctree}
:caption: Notebooks
:glob:
:hidden:

notebooks/*
```

```{toctree}
:caption: Manual
:glob:
:hidden:

docs/*
data/README
```
"""
LIVE_NOTE = """```{admonition} Live controls
Sliders here redraw the figure above. They need a running notebook: open this one with `make lab`.
```"""


def adapt(_app, name, source):
    if name == root_doc:
        source[0] += CONTENTS
    elif name.startswith("notebooks/"):
        notebook = nbformat.reads(source[0], as_version=4)
        notebook.cells = [
            nbformat.v4.new_markdown_cell(LIVE_NOTE) if "live" in cell.metadata.get("tags", []) else cell
            for cell in notebook.cells
        ]
        for cell in filter(is_folded, notebook.cells):
            cell.metadata.setdefault("tags", []).append("hide-input")
        source[0] = nbformat.writes(notebook)


def setup(app):
    app.connect("source-read", adapt)
