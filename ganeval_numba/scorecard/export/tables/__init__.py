"""One table of a result, in three forms: HTML for a notebook, LaTeX and Markdown."""
