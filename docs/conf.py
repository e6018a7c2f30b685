"""Sphinx's settings for the book. `invoke docs` builds it, with the checkout as its source."""

import sys
from pathlib import Path

from ganeval_numba import __version__

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "docs" / "book"))

project = html_title = "ganeval_numba"
author = project_copyright = "the ganeval_numba developers"
release = __version__

extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "sphinx-mathjax-offline",  # copies MathJax into the book, so that formulas need no network
    "api_pages",
    "contents",
]

# The pages stay where the repository has them, so the same relative links work in both.
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/*.md", "docs/api/*.rst"]
exclude_patterns = [
    path.name for path in ROOT.iterdir() if path.is_dir() and path.name not in ("docs", "notebooks")
]

smartquotes_action = "q"  # a flag such as --train keeps its two hyphens
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 4
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
nb_code_prompt_show = "Show the code"
nb_code_prompt_hide = "Hide the code"

add_module_names = False
autosummary_generate = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # NumPy's ArrayLike alone would take three lines
autodoc_preserve_defaults = True
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_param = False  # parameters that share a description stay together
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = ["book/static"]
html_css_files = ["book.css"]
html_js_files = ["formulas.js"]
html_search_scorer = str(ROOT / "docs/book/scorer.js")
html_copy_source = False
