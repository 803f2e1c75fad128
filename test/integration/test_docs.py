"""Runs each page's `sql` blocks in order, in one session on an empty database.

A `text` block straight after a `sql` block is its output, and must match. UPDATE_DOCS=1 rewrites those.
A block under the comment `<!-- run by FILE -->` needs a special server, and that test runs it.
"""

import os
import re

import pytest
from conftest import ROOT

EXAMPLE = re.compile(
    r"(?:<!-- run by (?P<runner>\S+) -->\n)?```sql\n(?P<sql>.*?)```\n(?:\n```text\n(?P<output>.*?)```\n)?", re.S
)
PAGES = [page for page in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))] if "```sql" in page.read_text()]
SEPARATOR = "=== next example ==="


def tidy(output):
    return "".join(line.rstrip() + "\n" for line in output.strip("\n").splitlines())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, new_database):
    text = page.read_text()
    examples = []
    for example in EXAMPLE.finditer(text):
        if example["runner"]:
            assert page.name in (ROOT / example["runner"]).read_text()
        else:
            examples.append(example)

    session = new_database()
    if not any("CREATE EXTENSION envyfree" in example["sql"] for example in examples):
        session.run("CREATE EXTENSION envyfree")
    script = f"\\echo {SEPARATOR}\n".join(example["sql"] for example in examples)
    outputs = session.psql(script, "-P", "footer=off").split(SEPARATOR)
    shown = [(e, tidy(output)) for e, output in zip(examples, outputs, strict=False) if e["output"] is not None]

    if os.environ.get("UPDATE_DOCS"):
        for example, output in reversed(shown):
            text = text[: example.start("output")] + output + text[example.end("output") :]
        page.write_text(text)
    else:
        for example, output in shown:
            assert output == example["output"], example["sql"]
