"""The published experiment's generator and command, at a small size."""

import os
import subprocess
from xml.etree import ElementTree

from conftest import ROOT, many_fits

EXPERIMENT = ROOT / "examples/experiment"


def test_the_hidden_mixture_has_no_loss_and_no_envy(db):
    db.run((EXPERIMENT / "planted.sql").read_text())
    db.run("SELECT setseed(0.1); CREATE TEMP TABLE people AS SELECT * FROM pg_temp.planted(60)")
    assert db.value("SELECT count(DISTINCT hidden) FROM people") > 5
    assert db.value("SELECT (envy_summary(utility, hidden)).max_envy FROM people") < 1e-3
    values = "people, unnest(hidden, loss, utility) v (p, l, u)"
    assert db.rows(f"SELECT sum(p * l), min(u), max(u), avg(l) > 0.1 FROM {values}") == [(0, 0, 1, True)]


@many_fits
def test_the_command_prints_results_and_draws_four_plots(db, tmp_path):
    environment = os.environ | {"PGDATABASE": db.parameters["dbname"]}
    output = subprocess.check_output([EXPERIMENT / "run", tmp_path, "1", "20,100"], env=environment, text=True)
    assert output.count("new people") == 6
    for plot, lines in {"time": 4, "loss": 12, "envy": 12, "cdf": 12}.items():
        assert len(ElementTree.parse(tmp_path / f"experiment-{plot}.svg").findall("{*}polyline")) == lines
