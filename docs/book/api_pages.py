"""A Sphinx extension that gives each public namespace a page of its docstrings."""

import inspect
import re
import shutil
from pathlib import Path
from types import ModuleType
from typing import Any

from docutils.nodes import Element, Text, field_body, reference
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

import ganeval_numba as ge

_FOLDER = Path(__file__).parents[1] / "api"
_NAMESPACES = [ge, *filter(inspect.ismodule, (getattr(ge, name) for name in sorted(ge.__all__)))]
_BAR_IN_PROSE = re.compile(r"(``.*?``|^\s*(?:>>>|\.\.\.) .*|^\s*\|.*\|$)|\|")
_CLASS_OPTIONS = "   :members:\n   :inherited-members: tuple, str, Mapping, BaseException"


def setup(app: Sphinx) -> dict[str, bool]:
    """Connect to Sphinx."""
    app.connect("config-inited", _write_pages)
    app.connect("source-read", _link_pages)
    app.connect("autodoc-process-docstring", keep_bars, priority=400)
    app.connect("autodoc-process-docstring", _name_result, priority=600)
    app.connect("doctree-read", _draw_dashes)
    app.connect("doctree-read", _link_whole_names_only)
    app.connect("missing-reference", _find_in_any_namespace)
    return {"parallel_read_safe": True}


def _write_pages(*_: object) -> None:
    shutil.rmtree(_FOLDER, ignore_errors=True)  # with the pages of namespaces that are gone
    _FOLDER.mkdir()
    for namespace in _NAMESPACES:
        (_FOLDER / f"{namespace.__name__}.rst").write_text(_page(namespace), "utf-8")


def _page(namespace: ModuleType) -> str:
    """Return a table of the namespace's names, followed by their docstrings."""
    members = {name: getattr(namespace, name) for name in sorted(namespace.__all__, key=str.lower)}
    sections: dict[str, list[str]] = {"Functions": [], "Classes": [], "Also in ge": []}
    for name, member in members.items():
        if namespace is not ge and name in ge.__all__ and member is getattr(ge, name):
            sections["Also in ge"].append(f"~{ge.__name__}.{name}")
        elif callable(member):
            sections["Classes" if inspect.isclass(member) else "Functions"].append(name)
    title = namespace.__name__.replace(ge.__name__, "ge")
    lines = [title, "=" * len(title), "", f".. automodule:: {namespace.__name__}", ""]
    for heading, names in sections.items():
        if names:
            lines += [f".. rubric:: {heading}", "", ".. autosummary::", "   :signatures: none", ""]
            lines += [*(f"   {name}" for name in names), ""]
    lines += [f".. autofunction:: {name}" for name in sections["Functions"]]
    lines += [f".. autoclass:: {name}\n{_CLASS_OPTIONS}" for name in sections["Classes"]]
    return "\n".join(lines)


def _link_pages(_: Sphinx, document: str, source: list[str]) -> None:
    """Turn the reference's links to lists of names into links to these pages."""
    if document == "docs/api":
        names = [namespace.__name__ for namespace in _NAMESPACES]
        for name in names:
            stub = f"../{name.replace('.', '/')}/__init__.pyi"
            source[0] = source[0].replace(stub, f"api/{name}.rst")
        entries = "\n".join(f"api/{name}" for name in names)
        source[0] += f"\n```{{toctree}}\n:hidden:\n\n{entries}\n```\n"


def keep_bars(*arguments: Any) -> None:
    """Keep ``|x|`` an absolute value, which reStructuredText would take for a substitution."""
    lines = arguments[-1]
    lines[:] = [_BAR_IN_PROSE.sub(lambda found: found[1] or r"\|", line) for line in lines]


def _name_result(_: Sphinx, kind: str, name: str, member: Any, *rest: Any) -> None:
    """Link a function to the public class that it returns."""
    result, lines = getattr(member, "__annotations__", {}).get("return"), rest[-1]
    result = getattr(result, "__name__", result)
    is_named = any(line.startswith(":rtype:") for line in lines)
    if not is_named and any(result in namespace.__all__ for namespace in _NAMESPACES):
        headings = (row for row, line in enumerate(lines) if line.startswith(".. rubric::"))
        place = next(headings, len(lines))
        lines[place:place] = ["", f":rtype: {result}", ""]


def _draw_dashes(_: Sphinx, page: Element) -> None:
    """Join the two hyphens that Sphinx puts after a parameter's name, but not those of a flag."""
    for fields in page.findall(field_body):
        for text in [text for text in fields.findall(Text) if " -- " in text]:
            text.parent.replace(text, Text(text.replace(" -- ", " – ", 1)))


def _link_whole_names_only(_: Sphinx, page: Element) -> None:
    """Keep the word ``rows`` in a parameter's type from linking to some class's ``rows``."""
    for link in page.findall(pending_xref):
        link.attributes.pop("refspecific", None)


def _find_in_any_namespace(
    app: Sphinx, environment: BuildEnvironment, node: pending_xref, text: Element
) -> reference | None:
    """Link a docstring's bare ``Estimate`` to its entry, wherever that name is public."""
    if node.get("refdomain") != "py":
        return None
    python, name = environment.domains.python_domain, node["reftarget"].removeprefix("ge.")
    for target in (f"{namespace.__name__}.{name}" for namespace in _NAMESPACES):
        if target in python.objects:
            page = node["refdoc"]
            return python.resolve_xref(environment, page, app.builder, "obj", target, node, text)
    return None
