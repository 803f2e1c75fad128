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
    "dl dt dd small figcaption table caption thead tbody tr th td svg pattern path rect line circle text".split()
)
OUR_ATTRIBUTES = set(
    "lang charset name content http-equiv class id scope role aria-hidden aria-label data-label width height x y x1 x2 "
    "y1 y2 cx cy r d fill stroke stroke-width text-anchor viewbox preserveaspectratio patternunits "
    "patterntransform".split()
)
SECTIONS = [
    "Over time",
    "What was audited",
    "Findings",
    "Rates by group",
    "Envy between groups",
    "How strong the envy is",
]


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


def make_history(db, names, runs=3, report="cards", **more):
    db.run(
        """CREATE TABLE IF NOT EXISTS people AS
           SELECT name AS "<g>", i %% 100 AS income, i %% (2 + n) = 0 AS prediction, i %% 3 = 0 AS label,
                  ARRAY[i %% 5, i %% 7, n %% 4] AS utility, 1 + i %% 3 AS allocation, date '2021-01-01' + i %% 3 AS day
           FROM unnest(%s) WITH ORDINALITY g (name, n), generate_series(1, 200) i""",
        names,
    )
    spec = {
        "name": report,
        "about": {names[0]: names[-1]},
        "envy": {"groups": ["<g>"], "max_rate": 0.5},
        "discrimination": {"model": 'income > length("<g>")', "sensitive": ["<g>"], "max_risk": 0.01},
        "group_fairness": {"groups": ["<g>"], "label": "label", "min_ratio": 0.8, "max_difference": 0.1},
    }
    for _ in range(runs):
        db.run("CALL run_fairness_report('people', %s, raise_on => 'never')", json.dumps(spec | more))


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
    assert page.texts["h2"][:6] == SECTIONS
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
    assert Page(expected[0]).texts["h2"] == [*SECTIONS, *SECTIONS[1:], "How to read this report"]
    assert "6 runs since" in expected[1]
    assert render(db, "run_at DESC") == render(db, "md5(detail::text)") == expected

    db.run("SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0")
    query = "SELECT report_html(h), report_markdown(h) FROM fairness_history h"
    assert any("Partial Aggregate" in line for (line,) in db.rows(f"EXPLAIN {query}"))
    assert db.rows(query) == [expected]


def test_a_year_of_many_groups_fits_in_little_memory(db):
    make_history(db, [f"group {n}" for n in range(20)], runs=1)
    db.run("SET envyfree.max_memory = '24MB'")
    page = db.value("""SELECT report_html(jsonb_populate_record(h, jsonb_build_object('run_at', current_date + day)))
                       FROM generate_series(1, 365) day, fairness_history h""")
    assert "365 runs since" in page and len(page) < 500_000


def test_a_value_near_its_limit_does_not_look_equal_to_it(db):
    finding = (
        "ROW('r', now(), 'demographic_parity_ratio', '{}', 9, 0, 0.79996, 0.7, 0.9, 0.8, NULL, 'inconclusive', '{}')"
    )
    assert "a ratio of 0.79996." in db.value(f"SELECT report_markdown({finding}::fairness_finding)")


def words(page):
    return " ".join(
        html.unescape(re.sub("<style>.*</style>|<(?!/?bdi).*?>", " ", page, flags=re.S))
        .replace("<bdi>", "")
        .replace("</bdi>", "")
        .split()
    )


def page_of(db, source, spec):
    return db.value("SELECT report_html(f) FROM fairness_report(%s, %s) f", source, json.dumps(spec))


APPLICANTS = """SELECT sex, race, i <= hired AS hired
                FROM (VALUES ('F', 'Asian', 400, 160), ('M', 'Asian', 400, 200), ('F', 'Black', 500, 150), ('M',
                    'Black', 500, 250),
                             ('F', 'Pacific', 3, 1), ('M', 'Pacific', 13, 10), ('F', NULL, 20, 5), (NULL, 'Asian',
                              10, 4))
                     v (sex, race, people, hired), generate_series(1, people) i"""
HIRING = {"groups": ["sex", "race"], "prediction": "hired", "positive": True, "min_ratio": 0.8}


def test_the_page_says_what_was_audited_in_plain_words(db):
    spec = {"about": {"model_version": "7b"}, "group_fairness": HIRING | {"min_size": 20}}
    text = words(page_of(db, APPLICANTS, spec))
    for fact in [
        "Model version 7b",
        "Favourable outcome The decision is true",
        "Weights None",
        "The best-treated group, if possible of at least 30 people: M; Asian; M / Asian.",
        "By race: 20 people unknown, and 1 group of under 20 people.",
        "F / Black 500 150 30.0% ▼ 0.60",
        "F / Pacific 3 – withheld",
        "Unknown 30 9 30.0%",
    ]:
        assert fact in text
    assert not re.search(r"NULL|null|\w_\w|33\.3", text)


def test_a_small_group_is_withheld_everywhere(db):
    source = "SELECT g, i % 3 = 0 AS prediction FROM (VALUES ('a', 100), ('b', 3)) v (g, n), generate_series(1, n) i"
    spec = json.dumps({"group_fairness": {"groups": ["g"], "min_ratio": 0.8}})
    for _ in range(2):
        db.run("CALL run_fairness_report(%s, %s, raise_on => 'never')", source, spec)
    page, markdown = render(db)
    assert "withheld" in markdown and not re.search(r"33\.3|0\.99", words(page) + markdown)
    assert len(re.findall(r'<path class="group group\d" d="M[\d.]+ [\d.]+L', page)) == 1


def test_the_summary_for_local_law_144(db):
    section = HIRING | {"min_size": 0.02, "exclusion_reason": "Too few to compare."}
    spec = {
        "preset": "ll144",
        "about": {"auditor": "Audit Co", "Data source": "2026 applicants"},
        "group_fairness": section,
    }
    text = words(page_of(db, APPLICANTS, spec))
    for fact in [
        "Local Law 144",
        "Auditor Audit Co",
        "Data source 2026 applicants",
        "Distribution date Not stated",
        "Audit date",
        "Reason for leaving groups out Too few to compare.",
        "By sex: 10 people unknown",
        "Applicants Selected Selection rate Impact ratio",
        "Black 1,000 400 40.0% 0.89",
        "Pacific 16 11 68.8% –",
        "F / Pacific 3 1 33.3% –",
    ]:
        assert fact in text
    del section["exclusion_reason"]
    with pytest.raises(psycopg2.errors.InvalidParameterValue, match="exclusion_reason"):
        page_of(db, APPLICANTS, spec)


def test_the_trend_tells_the_story(db):
    db.run("""CREATE TABLE log AS
              SELECT date '2021-01-01' + day AS day, g,
                  i <= CASE WHEN g = 'b' AND day >= 61 THEN 50 ELSE 100 END AS prediction
              FROM generate_series(0, 89) day, unnest('{a,b,c}'::text[]) g, generate_series(1, 200) i""")
    for until, version in ("2021-03-03", "v1"), ("2021-04-01", "v2"):
        spec = {"time": "day", "period": "1 day", "until": until, "about": {"model": version}}
        spec["group_fairness"] = {"groups": ["g"], "positive": True, "min_ratio": 0.8}
        db.run("CALL run_fairness_report('log', %s, raise_on => 'never')", json.dumps(spec))
    page, markdown = render(db)
    assert render(db, "md5(detail::text)") == (page, markdown)
    assert Page(page).texts["h2"][0] == "Over time"
    for fact in (
        "has been below the limit since 3 Mar 2021",
        "it has been 0.50, for b against a",
        "90 periods since 1 Jan 2021",
    ):
        assert fact in words(page) and fact in markdown
    assert "A 3 Mar 2021. Model: v2, was v1." in words(page)
    assert len(re.findall(r'<path class="group group\d" d="M[\d.]+ [\d.]+L', page)) == 3

    db.run("CALL run_fairness_report('log', %s, raise_on => 'never')", json.dumps(spec | {"period": "1 month"}))
    assert "3 periods since 1 Jan 2021" in render(db)[1]


def spoil(value, dice):
    """Replaces some parts of a JSON value with odd ones."""
    odd = [
        None,
        True,
        0,
        -1,
        1e308,
        -1e308,
        5e-324,
        10**400,
        "",
        "0000-99-99T99:99",
        "9999-12-31",
        [],
        {},
        [[None]],
        {"": {"low": []}},
        *NAMES[:3],
    ]
    if dice.random() < 0.1:
        return dice.choice(odd)
    if isinstance(value, dict):
        return {key: spoil(part, dice) for key, part in value.items() if dice.random() > 0.05}
    return [spoil(part, dice) for part in value] if isinstance(value, list) else value


@pytest.mark.parametrize("more", [{}, {"time": "day", "period": "1 day", "until": "2021-01-05"}], ids=len)
def test_edited_findings_never_break_the_page(db, more):
    make_history(db, NAMES[:3], **more)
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
