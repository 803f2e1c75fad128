"""The `sql` blocks of a page of the docs, which run in order in one session.

A `text` block straight after a `sql` block is its output.
A page that reads adult.data runs in the folder of real data.
A block under the comment `<!-- run by FILE -->` needs a special server, and that test runs it.
"""

import re

from conftest import ROOT, data_folder

EXAMPLE = re.compile(
    r"(?:<!-- run by (?P<runner>\S+) -->\n)?```sql\n(?P<sql>.*?)```\n(?:\n```text\n(?P<output>.*?)```\n)?", re.S
)
SEPARATOR = "=== next example ==="


def pages_in(tree):
    return [page for page in [*tree.glob("*.md"), *sorted(tree.glob("docs/*.md"))] if "```sql" in page.read_text()]


def run_examples(page, session):
    """On an empty database. Returns each example beside what it printed."""
    examples = [example for example in EXAMPLE.finditer(page.read_text()) if not example["runner"]]
    if not any("CREATE EXTENSION envyfree" in example["sql"] for example in examples):
        session.run("CREATE EXTENSION envyfree")
    script = f"\\echo {SEPARATOR}\n".join(example["sql"] for example in examples)
    folder = data_folder() if "adult.data" in script else ROOT
    return zip(examples, session.psql(script, "-P", "footer=off", folder=folder).split(SEPARATOR), strict=False)
