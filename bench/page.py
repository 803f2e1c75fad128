"""Puts a run's figures into docs/figures.md: each table goes under the comment that names it."""

import math
import re
from pathlib import Path

from harness import Figure

DOCS = Path(__file__).parents[1] / "docs"

# The rows that lead the page, by their work, with a name for the chart.
HEADLINES = {
    "`envy_summary`, 30,000 distinct lotteries, 10 outcomes": "Envy among 900 million pairs, against NumPy",
    "`fit_ef_mixture`, 20,000 people of `ads`": "Training a mixture, against NumPy",
    "`fit_ef_forest`, Adult": "Boosting, against LightGBM",
    "`fit_fair_classifier`, Adult, demographic_parity": "A fair classifier, against Python",
    "`ef_score`, 200,000 rows, 300 trees of 31 leaves": "Scoring a forest, against LightGBM",
    "`ef_score`, 200,000 rows, 300 trees of depth 6": "Scoring a forest, against XGBoost",
    "`adjusted_gaps`, 1 million rows, 10 controls": "Adjusted gaps, against statsmodels",
    "`worst_subgroups`, 1 million rows, 12 columns": "Worst subgroups, against GROUPING SETS",
    "`group_fairness`, 2 million rows": "Group fairness, against GROUP BY",
    "`envy_summary`, 2 million single outcomes of 10": "Envy of single outcomes, against a scan",
    "`envy_summary`, 10 million distinct lotteries": "Envy of 10 million lotteries, against a scan",
    "`ef_predict`, 2 million rows, the model from a subquery": "Serving a mixture, against a scan",
}

WIDTH, ROW, EVEN, PER_DOUBLING = 760, 26, 620, 44


def table(figures: list[Figure]) -> str:
    rows = [("Work", "Measured (target)"), ("---", "---")]
    for figure in figures:
        measured = ", ".join(filter(None, (figure.ours, figure.beside)))
        target = figure.target if figure.met else f"{figure.target}, **missed**"
        rows.append((figure.work, f"{measured} ({target})" if target else measured))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def bar(figure: Figure, y: int) -> str:
    ratio = figure.ratio or 1
    end = EVEN + PER_DOUBLING * max(-6, min(2, math.log2(ratio)))
    label, colour = (f"{1 / ratio:.1f}× faster", "#1b6ca8") if ratio < 1 else (f"{ratio:.1f}× the time", "#8a8f98")
    x, anchor = (EVEN + 6, "start") if ratio < 1 else (EVEN - 6, "end")
    return (
        f'<text x="12" y="{y + 13}">{HEADLINES[figure.work]}</text>'
        f'<rect x="{min(end, EVEN):.0f}" y="{y}" width="{abs(end - EVEN):.0f}" height="17" fill="{colour}"/>'
        f'<text x="{x}" y="{y + 13}" text-anchor="{anchor}">{label}</text>\n'
    )


def chart(figures: list[Figure]) -> str:
    height = ROW * len(figures) + 44
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
        f'font-family="sans-serif" font-size="13">\n<rect width="100%" height="100%" fill="white"/>\n'
        f'<text x="{EVEN}" y="18" text-anchor="middle">the same time (log scale)</text>\n'
        f"{''.join(bar(figure, 34 + ROW * i) for i, figure in enumerate(figures))}"
        f'<path d="M{EVEN} 26V{height - 10}" stroke="black"/>\n</svg>\n'
    )


def write_page(sections: dict[str, list[Figure]]) -> None:
    by_work = {figure.work: figure for figures in sections.values() for figure in figures}
    headlines = [by_work[work] for work in HEADLINES if work in by_work]
    tables = {name: [figure for figure in figures if figure not in headlines] for name, figures in sections.items()}
    tables["headlines"] = headlines
    page = DOCS / "figures.md"
    places = re.compile(r"(<!-- (\w+) -->\n)(\|.*\n)*")
    page.write_text(places.sub(lambda place: place[1] + table(tables[place[2]]), page.read_text()))
    (DOCS / "images/figures.svg").write_text(chart(headlines))
