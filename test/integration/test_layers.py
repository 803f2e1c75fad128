"""The source's layers, as docs/contributing.md describes them."""

import re
from collections import Counter, defaultdict
from graphlib import TopologicalSorter

from conftest import ROOT

SRC = ROOT / "src"
FILES = {path.relative_to(SRC): path.read_text() for path in SRC.rglob("*.[ch]")}
INCLUDES = {path: re.findall(r'^#include "(.*)"', text, re.MULTILINE) for path, text in FILES.items()}


def graph(node):
    """What includes what, among the project's files."""
    edges = defaultdict(set)
    for path, headers in INCLUDES.items():
        own = (SRC / header for header in headers if (SRC / header).exists())
        edges[node(path)] |= {node(header.relative_to(SRC)) for header in own} - {node(path)}
    assert sum(map(len, edges.values())) > 20
    return TopologicalSorter(edges)


def test_the_core_includes_only_itself():
    included = {header for path, headers in INCLUDES.items() if path.parts[0] == "core" for header in headers}
    assert {header.split("/")[0] for header in included} == {"core"}


def test_no_modules_or_folders_include_each_other():
    graph(lambda path: re.sub(r"(_simd|_fma)?\.[ch]$", "", str(path))).prepare()
    graph(lambda path: path.parent).prepare()


def test_each_type_name_has_one_meaning():
    names = Counter(name for text in FILES.values() for name in re.findall(r"^} (\w+);", text, re.MULTILINE))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []


def test_each_header_opens_with_its_purpose():
    assert [path for path, text in FILES.items() if path.suffix == ".h" and not text.startswith("/*")] == []
