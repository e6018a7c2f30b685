"""What a reader finds at the top and the foot of every notebook."""

import re
from itertools import pairwise

import pytest

from ganeval_numba.companion.runner.catalogue import (
    is_of_report,
    notebook_folder,
    notebook_names,
    read_notebook,
)

NAMES = notebook_names()


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_opens_with_its_question_and_its_answer(name):
    first = read_notebook(name).cells[0]
    title, question, answer, *_ = (" ".join(text.split()) for text in first.source.split("\n\n"))

    assert first.cell_type == "markdown"
    assert title.startswith("# ")
    assert re.fullmatch(r"\*\*Question\.\*\* .+\?", question)
    assert re.fullmatch(r"\*\*Answer\.\*\* .+\.", answer)
    if is_of_report(name):  # the same text is shown above a run on a user's table
        assert "report's data" in answer
        assert "default" in answer


@pytest.mark.parametrize(("name", "following"), list(pairwise(NAMES)))
def test_a_notebook_ends_with_a_link_to_the_next(name, following):
    last = read_notebook(name).cells[-1]

    assert last.cell_type == "markdown"
    assert f"]({following}.ipynb)" in last.source


@pytest.mark.parametrize("name", NAMES)
def test_every_link_leads_to_a_file(name):
    prose = "\n".join(c.source for c in read_notebook(name).cells if c.cell_type == "markdown")
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)

    assert [target for target in targets if not (notebook_folder() / target).exists()] == []
