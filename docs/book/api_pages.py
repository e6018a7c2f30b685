"""A Sphinx extension that lists the public names for autosummary, which gives each a page."""

import inspect
import shutil
from pathlib import Path
from types import ModuleType

from docutils.nodes import Element, reference
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment

import ganeval_numba as ge

_FOLDER = Path(__file__).parents[1] / "api"
_NAMESPACES = [ge, *filter(inspect.ismodule, (getattr(ge, name) for name in sorted(ge.__all__)))]


def setup(app: Sphinx) -> dict[str, bool]:
    """Connect to Sphinx."""
    app.connect("config-inited", _write_lists)
    app.connect("source-read", _link_lists)
    app.connect("missing-reference", _find_in_any_namespace)
    return {"parallel_read_safe": True}


def _write_lists(_: Sphinx, config: Config) -> None:
    shutil.rmtree(_FOLDER, ignore_errors=True)  # with the pages of names that are gone
    _FOLDER.mkdir()
    for namespace in _NAMESPACES:
        (_FOLDER / f"{namespace.__name__}.rst").write_text(_list_page(namespace), "utf-8")
    # Some file systems would take the class PRDC and the function prdc for one page.
    classes = [f"{each.__name__}.{name}" for each in _NAMESPACES for name in each.__all__]
    config.autosummary_filename_map = {
        name: f"{name}-class" for name in classes if name.rpartition(".")[2][0].isupper()
    }


def _list_page(namespace: ModuleType) -> str:
    title = namespace.__name__.replace(ge.__name__, "ge")
    lines = [title, "=" * len(title), "", f".. automodule:: {namespace.__name__}", ""]
    members = {name: getattr(namespace, name) for name in sorted(namespace.__all__, key=str.lower)}
    sections: dict[str, list[str]] = {"Functions": [], "Classes": [], "Also in ge": []}
    for name, member in members.items():
        if namespace is not ge and name in ge.__all__ and member is getattr(ge, name):
            sections["Also in ge"].append(f"~{ge.__name__}.{name}")
        elif callable(member):
            sections["Classes" if inspect.isclass(member) else "Functions"].append(name)
    for heading, names in sections.items():
        if names:
            lines += [heading, "-" * len(heading), "", ".. autosummary::", "   :signatures: none"]
            lines += [] if heading == "Also in ge" else ["   :toctree:"]
            lines += ["", *(f"   {name}" for name in names), ""]
    return "\n".join(lines)


def _link_lists(_: Sphinx, document: str, source: list[str]) -> None:
    if document == "docs/api":
        entries = "\n".join(f"api/{namespace.__name__}" for namespace in _NAMESPACES)
        source[0] += f"\n```{{toctree}}\n:maxdepth: 1\n\n{entries}\n```\n"


def _find_in_any_namespace(
    app: Sphinx, environment: BuildEnvironment, node: pending_xref, text: Element
) -> reference | None:
    """Link a docstring's bare ``Estimate`` to its page, wherever that name is public."""
    if node.get("refdomain") != "py":
        return None
    python, name = environment.domains.python_domain, node["reftarget"].removeprefix("ge.")
    for target in (f"{namespace.__name__}.{name}" for namespace in _NAMESPACES):
        if target in python.objects:
            page = node["refdoc"]
            return python.resolve_xref(environment, page, app.builder, "obj", target, node, text)
    return None
