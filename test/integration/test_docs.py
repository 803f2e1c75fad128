"""Every SQL example in the docs runs, and prints what the page shows. UPDATE_DOCS=1 rewrites the outputs."""

import os

import pytest
from conftest import ROOT
from doc_examples import EXAMPLE, pages_in, run_examples


def tidy(output):
    return "".join(line.rstrip() + "\n" for line in output.strip("\n").splitlines())


@pytest.mark.parametrize("page", pages_in(ROOT), ids=lambda page: page.name)
def test_examples(page, new_database):
    text = page.read_text()
    for example in EXAMPLE.finditer(text):
        assert not example["runner"] or page.name in (ROOT / example["runner"]).read_text()
    shown = [(e, tidy(output)) for e, output in run_examples(page, new_database()) if e["output"] is not None]

    if os.environ.get("UPDATE_DOCS"):
        for example, output in reversed(shown):
            text = text[: example.start("output")] + output + text[example.end("output") :]
        page.write_text(text)
    else:
        for example, output in shown:
            assert output == example["output"], example["sql"]
