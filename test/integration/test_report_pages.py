"""report_html and report_markdown: in a browser, and over findings that someone has edited."""

import html
import json
import os
import random
import re
import shutil
import subprocess
from html.parser import HTMLParser

import psycopg2
import pytest

NAMES = [
    "<script>document.title = 'ran'</script>",
    '"><img src=x onerror="document.title = 1">',
    "</title></style></svg><!-- ]]> &amp; 'O\"Neil' %s %n \\",
    "[link](x) *b* _i_ `c` | @all",
    "日本語 Ελληνικά",
    "العربية עברית 👩‍👩‍👧",
]
OUR_TAGS = set(
    "html head meta title style body main article header footer section div p h1 h2 h3 ul ol li b i span bdi figure "
    "figcaption table caption thead tbody tr th td svg pattern path rect line circle text".split()
)
OUR_ATTRIBUTES = set(
    "lang charset name content http-equiv class id scope role aria-hidden aria-label data-label width height x y x1 x2 "
    "y1 y2 cx cy r d fill stroke stroke-width text-anchor viewbox preserveaspectratio patternunits "
    "patterntransform".split()
)
SECTIONS = ["Findings", "Rates by group", "Envy between groups", "How strong the envy is", "Over time"]


class Page(HTMLParser):
    """Checks that a page holds only our own markup, with numbers in its drawings."""

    def __init__(self, source):
        super().__init__()
        self.open, self.texts = None, {}
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        assert tag in OUR_TAGS
        self.open = tag
        for name, value in attributes:
            assert name in OUR_ATTRIBUTES
            assert not re.search("NaN|Inf", value), (tag, name, value)

    def handle_endtag(self, tag):
        self.open = None

    def handle_data(self, data):
        self.texts.setdefault(self.open, []).append(data)


def make_history(db, names, runs=3, report="cards"):
    db.run(
        """CREATE TABLE IF NOT EXISTS people AS
           SELECT name AS "<g>", i %% 100 AS income, i %% (2 + n) = 0 AS prediction, i %% 3 = 0 AS label,
                  ARRAY[i %% 5, i %% 7, n %% 4] AS utility, 1 + i %% 3 AS allocation
           FROM unnest(%s) WITH ORDINALITY g (name, n), generate_series(1, 200) i""",
        names,
    )
    spec = {
        "name": report,
        "envy": {"groups": ["<g>"], "max_rate": 0.5},
        "discrimination": {"model": 'income > length("<g>")', "sensitive": ["<g>"], "max_risk": 0.01},
        "group_fairness": {"groups": ["<g>"], "label": "label", "min_ratio": 0.8, "max_difference": 0.1},
    }
    for _ in range(runs):
        db.run("CALL run_fairness_report('people', %s, raise_on => 'never')", json.dumps(spec))


def render(db, order="run_at"):
    query = f"SELECT report_html(h), report_markdown(h) FROM (SELECT * FROM fairness_history ORDER BY {order}) h"
    return db.rows(query)[0]


@pytest.fixture
def browse(tmp_path):
    """Returns the document that Chromium makes of a local page."""
    if not shutil.which("chromium"):
        pytest.skip("this installation has no Chromium")

    def open_page(source):
        (tmp_path / "page.html").write_text(source, encoding="utf-8")
        options = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
                     --disable-component-update --disable-sync --dump-dom""".split()
        options += [f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
        command = ["chromium", *options, (tmp_path / "page.html").as_uri()]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout

    return open_page


def test_names_appear_as_text_in_the_browser(db, browse):
    make_history(db, NAMES, report=NAMES[2])
    page = Page(browse(render(db)[0]))
    assert page.texts["title"] == [f"Failed: {NAMES[2]}"]
    assert page.texts["h2"][:5] == SECTIONS
    assert {*NAMES, "<g>"} <= set(page.texts["bdi"])


def test_page_fits_a_phone(db, browse):
    make_history(db, ["x" * 300, *(f"a group with a long name {n}" for n in range(59))], runs=2, report="y" * 200)
    measure = "document.body.textContent = 'width ' + this.contentDocument.documentElement.scrollWidth"
    frame = f'<iframe width="340" height="600" onload="{measure}" srcdoc="{html.escape(render(db)[0])}"></iframe>'
    assert int(re.search(r"<body>width (\d+)", browse(frame))[1]) <= 340


def test_names_stay_text_in_markdown(db):
    make_history(db, ["a", "b"], runs=1, report=" ".join(NAMES) + "\n# heading www.example.org ftp://x")
    first_line = render(db)[1].splitlines()[0]
    name = re.fullmatch(r"\*\*Failed:\*\* (.*)\. \d+ of \d+ checks .*", first_line)[1]
    assert not re.search(r"[<>\[\]*_`|@#\\]|://|www\.", re.sub(r"\\.|`@`", "", name))
    plain = html.unescape(re.sub(r"\\(.)|`(@)`", r"\1\2", name))
    assert plain == " ".join(NAMES) + " # heading www.example.org ftp://x"


def test_github_finds_no_markup_in_names(db):
    pieces = "www www. WWW. . 1 a é - _ * ~ ( ) [ ] < > & # ` \\ ! : @ / ; http mailto xmpp com".split() + [" ", "://"]
    draw = random.Random(0)
    names = ["www.1.2.3.4", "www", *("".join(draw.choices(pieces, k=draw.randint(1, 6))) for _ in range(3000))]
    finding = "ROW(name, now(), name, jsonb_build_object(name, name), 1, 0, 0.1, 0, 1, NULL, 0.5, 'pass', '{}')"
    texts = db.rows(
        f"""SELECT report_markdown({finding}::fairness_finding)
            FROM unnest(%s) WITH ORDINALITY AS names (name, place) GROUP BY place ORDER BY place""",
        names,
    )
    command = ["cmark-gfm", "-e", "autolink", "-e", "strikethrough", "-e", "table", "-e", "tasklist"]
    source = "\n---\n\n".join(text for (text,) in texts)
    pages = subprocess.run(command, input=source, capture_output=True, encoding="utf-8", check=True).stdout
    for name, page in zip(names, pages.split("<hr />"), strict=True):
        page = re.sub("<code>(@+)</code>", r"\1", page)
        assert re.findall(r"<(\w+|!)", page) == ["p", "strong", "ul", "li", "strong", "p"], name
        assert f"Passed: {name}. " in html.unescape(re.sub("<.*?>", "", page))


def test_page_of_another_encoding_is_ascii(db):
    db.run("CREATE DATABASE report_latin1 ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    latin1 = db.another(dbname="report_latin1")
    latin1.run("CREATE EXTENSION envyfree")
    make_history(latin1, ["Zoë", "Åsa"], runs=1)
    source = render(latin1)[0]
    assert source.isascii() and {"Zoë", "Åsa"} <= set(Page(source).texts["bdi"])


def test_any_order_and_a_parallel_plan_give_the_same_page(db):
    make_history(db, list("abcdefgh"), runs=6)
    make_history(db, [""], runs=1, report="other")
    expected = render(db)
    assert Page(expected[0]).texts["h2"] == [*SECTIONS, *SECTIONS[:-1], "How to read this report"]
    assert "6 runs since" in expected[1]
    assert render(db, "run_at DESC") == render(db, "md5(detail::text)") == expected

    db.run("SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0")
    query = "SELECT report_html(h), report_markdown(h) FROM fairness_history h"
    assert any("Partial Aggregate" in line for (line,) in db.rows(f"EXPLAIN {query}"))
    assert db.rows(query) == [expected]


def test_a_year_of_many_groups_fits_in_little_memory(db):
    make_history(db, [f"group {n}" for n in range(20)], runs=1)
    db.run("SET envyfree.max_memory = '12MB'")
    page = db.value("""SELECT report_html(jsonb_populate_record(h, jsonb_build_object('run_at', current_date + day)))
                       FROM generate_series(1, 365) day, fairness_history h""")
    assert "365 runs since" in page and len(page) < 500_000


def test_a_value_near_its_limit_does_not_look_equal_to_it(db):
    finding = (
        "ROW('r', now(), 'demographic_parity_ratio', '{}', 9, 0, 0.79996, 0.7, 0.9, 0.8, NULL, 'inconclusive', '{}')"
    )
    assert "a ratio of 0.79996." in db.value(f"SELECT report_markdown({finding}::fairness_finding)")


def spoil(value, dice):
    """Replaces some parts of a JSON value with odd ones."""
    odd = [None, True, 0, -1, 1e308, -1e308, 5e-324, 10**400, "", [], {}, [[None]], {"": {"low": []}}, *NAMES[:3]]
    if dice.random() < 0.1:
        return dice.choice(odd)
    if isinstance(value, dict):
        return {key: spoil(part, dice) for key, part in value.items() if dice.random() > 0.05}
    return [spoil(part, dice) for part in value] if isinstance(value, list) else value


def test_edited_findings_never_break_the_page(db):
    make_history(db, NAMES[:3])
    findings = [row for (row,) in db.rows("SELECT to_jsonb(h) FROM fairness_history h")]
    numbers = [None, "NaN", "Infinity", "-Infinity", 1.7e308, -1.7e308, 5e-324, 0, -1, 1, 7]
    choices = {
        "report": [None, "", NAMES[0]],
        "run_at": [None, "infinity", "-infinity", "294276-12-31 23:59:59.999999+00", "4713-01-01 BC", "2000-01-01"],
        "measure": [None, NAMES[1], *sorted({row["measure"] for row in findings})],
        "status": [None, "", "pass", "fail", "no_data", NAMES[0]],
        **dict.fromkeys(["people", "skipped"], [None, -5, 2**63 - 1, -(2**63)]),
        **dict.fromkeys(["value", "ci_low", "ci_high", "min_allowed", "max_allowed"], numbers),
    }
    for seed in range(200):
        dice = random.Random(seed)
        share = dice.choice([0.01, 0.1, 0.6])
        edited = [
            row
            | {key: spoil(row[key], dice) for key in ("subject", "detail")}
            | {key: dice.choice(values) for key, values in choices.items() if dice.random() < share}
            for row in dice.choices(findings, k=dice.choice([1, 5, 100]))
        ]
        query = "SELECT report_html(f), report_markdown(f) FROM jsonb_populate_recordset(NULL::fairness_finding, %s) f"
        ((page, markdown),) = db.rows(query, json.dumps(edited))
        assert Page(page).texts["h1" if "<h1>Fairness reports" in page else "title"], seed
        assert "<" not in markdown, seed


def test_an_unknown_status_is_not_a_pass(db):
    finding = """jsonb_populate_record(NULL::fairness_finding, '{"status": "PASSED"}')"""
    assert db.value(f"SELECT report_markdown({finding})").startswith("**Inconclusive:** Unnamed report.")


def test_forged_states_give_a_page_or_an_error(db):
    make_history(db, ["a", "b"], runs=1)
    query = "SELECT envyfree_state_send(report_collect(report_collect(NULL, h), h)) FROM fairness_history h"
    states = [bytes(state) for (state,) in db.rows(query)]
    dice = random.Random(1)
    refused = 0
    for _ in range(1000):
        state = bytearray(dice.choice(states))
        for _ in range(dice.randint(1, 3)):
            state[dice.randrange(min(len(state), dice.choice([100, 10000])))] = dice.choice([0, 8, 34, 60, 127, 255])
        forged = "\\x" + state[: dice.choice([None, None, dice.randrange(len(state))])].hex()
        try:
            Page(db.value("SELECT report_html_final(report_combine(%s, %s))", forged, forged))
        except psycopg2.errors.DataError:
            refused += 1
    assert 0 < refused < 1000


def test_timeout_stops_a_long_page(db):
    make_history(db, ["a", "b"], runs=1)
    db.run("SET statement_timeout = '300ms'")
    with pytest.raises(psycopg2.errors.QueryCanceled):
        db.rows("SELECT report_html(h) FROM fairness_history h, (SELECT generate_series(1, 100000)) copies")
