"""Seeds the targets of targets.sql and runs libFuzzer on each. Start it through test/fuzz/run."""

import json
import os
import re
import shutil
import signal
import sys
import threading
from pathlib import Path

import catalog
import numpy as np
import psycopg2
import xgboost
from conftest import ROOT, Session

SANDBOX = Path(os.environ["SANDBOX"])
SECONDS = int(os.environ.get("FUZZ_SECONDS", 12))
SEED = int(os.environ.get("FUZZ_SEED", 1))
# The server keeps its own signals and timer, and a backend must not start a thread.
FLAGS = "-timeout=0 -rss_limit_mb=0 -detect_leaks=0 -handle_int=0 -handle_term=0 -handle_usr1=0 -handle_usr2=0"
# Otherwise the few inputs that train a model take all the time.
FLAGS += " -entropic_scale_per_exec_time=1"
VALUES = [0, 1, -1, 0.5, 1000, 1e308, 5e-324, 2**31, 2**63, True, None, [], {}, "", "<x>", "é" * 40, "NaN", "-Infinity"]
VALUES += ["score", "label", "outcome", ["race"], {"sex": "m"}, {"race": ["a", "d"]}, [1e308, -1e308]]


def numbered(first_byte, document):
    return bytes([first_byte]) + json.dumps(document).encode()


def model_seeds(db):
    for first, type_, model in (
        (0, "ef_mixture", catalog.MIXTURE),
        (0, "ef_mixture", catalog.POLICY),
        (3, "ef_neighbors", catalog.NEIGHBORS),
    ):
        yield numbered(first, model)
        yield numbered(first + 1, model)
        yield bytes([first + 2]) + db.value(f"SELECT {type_}_send(%s)", json.dumps(model))


def forest_seeds(db):
    rows = np.random.default_rng(0).integers(3, size=(50, 2))
    rows = xgboost.DMatrix(
        rows, rows[:, 0], feature_names=["score", "sex"], feature_types=["q", "c"], enable_categorical=True
    )
    for settings in {"booster": "dart"}, {"objective": "multi:softprob", "num_class": 3}:
        yield b"\3" + xgboost.train(settings | {"tree_method": "hist", "max_depth": 2}, rows, 1).save_raw("json")
    db.run("CREATE TABLE lightgbm AS SELECT %s AS file; GRANT SELECT ON lightgbm TO fuzzer", catalog.LIGHTGBM)
    yield b"\4" + catalog.LIGHTGBM.encode()
    yield numbered(5, {"rounds": 1, "outcomes": ["no", "yes"], "categories": {"sex": ["f", "m"]}})
    yield numbered(5, {"feature_names": ["score", "sex_m", "sex_f"], "one_hot": ["sex"]})
    for model in catalog.FOREST, db.value("SELECT ef_import('lightgbm', file)::jsonb FROM lightgbm"):
        yield numbered(0, model)
        yield numbered(1, model)
        yield b"\2" + db.value("SELECT ef_forest_send(%s)", json.dumps(model))


def state_seeds(db):
    queries = {}
    for call, state in catalog.honest_states(db, people=8) + catalog.honest_states(db, people=1):
        uses = catalog.uses_of_state(call, "$1", catalog.as_state(state))
        queries.setdefault(state[:4], []).extend(f"SELECT {use} FROM people WHERE id = 5" for use in uses)
        yield from (bytes([first]) + state for first in range(0, 256, 51))
    for tag, of_kind in queries.items():
        for number, query in enumerate(of_kind[:256]):
            db.run("INSERT INTO state_queries VALUES (%s, %s, %s)", tag, number, query)


def option_seeds(db):
    common = {"components": 2, "seed": 3, "max_rows": 250, "optimize_weights": True} | catalog.NAMES
    for first in 6, 254:
        yield numbered(first, common | {"lambda": 5, "method": "direct", "holdout": 0.25})
        yield numbered(first, {"components": 1, "method": "convex"})
        yield numbered(first, {"components": 1, "max_envy_rate": 0.5, "tolerance": 0.5, "confidence": 0.9})
    yield numbered(9, {"tolerance": 0.1} | catalog.NAMES)


def report_seeds(db):
    yield numbered(0, catalog.SPEC)
    for section in "envy", "discrimination", "group_fairness":
        yield numbered(0, {section: catalog.SPEC[section]})
    yield numbered(0, {"discrimination": {"prediction": "prediction", "perturbed": "changed", "max_risk": 0}})
    yield numbered(0, {"group_fairness": {"groups": ["sex"], "prediction": "score", "threshold": 0.5}})
    for (findings,) in db.rows("SELECT jsonb_agg(f) FROM findings f GROUP BY measure"):
        earlier = findings[0] | {"run_at": "2020-01-01", "report": "example", "status": "fail"}
        yield numbered(1, findings[:4] + [earlier])


TARGETS = {
    "models": model_seeds,
    "forests": forest_seeds,
    "states": state_seeds,
    "options": option_seeds,
    "reports": report_seeds,
}


def dictionary():
    """JSON values, and each word that the parsers' sources quote, as a value and as a key."""
    folders = "model", "import", "assign", "train", "report", "render", "reading"
    sources = (path for folder in folders for path in ROOT.glob(f"src/{folder}/*.[ch]"))
    words = sorted({word for path in sources for word in re.findall(r'"[a-z_]{2,30}"', path.read_text())})
    values = [json.dumps(value, ensure_ascii=False) for value in VALUES]
    tokens = values + words + [f"{word}: {value}, " for word in words for value in ("1", "true", '"score"', '["sex"]')]
    return "".join('"' + "".join(f"\\x{byte:02x}" for byte in token.encode()[:64]) + '"\n' for token in tokens)


def fuzz(db, target):
    """Returns whether the target ran to its end."""
    corpus = SANDBOX / target
    corpus.mkdir()
    corpus.chmod(0o777)
    for number, seed in enumerate(TARGETS[target](db)):
        (corpus / f"seed{number}").write_bytes(seed)
    flags = f"{FLAGS} -seed={SEED} -max_total_time={SECONDS} -dict={SANDBOX}/dictionary -artifact_prefix={SANDBOX}/"

    # A spec's model is SQL, so the inputs get no rights.
    session = db.another(user="fuzzer")
    watchdog = threading.Timer(SECONDS + 60, os.kill, (session.connection.get_backend_pid(), signal.SIGABRT))
    start = (SANDBOX / "main.log").stat().st_size
    watchdog.start()
    try:
        session.run("SET client_min_messages = error; SET envyfree.max_memory = '64MB'")
        session.run("SELECT fuzz(%s, %s)", target, f"{flags} {corpus}")
    except psycopg2.OperationalError:
        pass
    finally:
        watchdog.cancel()

    log = (SANDBOX / "main.log").read_bytes()[start:].decode(errors="replace")
    done = re.search(r"^#\d+\s+DONE.*", log, re.MULTILINE)
    print(f"{target}: {done[0] if done else log[-8000:]}", flush=True)
    for crash in SANDBOX.glob("crash-*"):
        print(f"To replay it: SELECT {target}(pg_read_binary_file('{shutil.copy(crash, ROOT / 'build')}'))")
    return done is not None


def main(targets):
    db = Session()
    catalog.create_people(db)
    db.run(f"CREATE TABLE crowd AS {catalog.PEOPLE.format(300)}")
    db.run(Path(__file__).with_name("targets.sql").read_text())
    db.run("CREATE ROLE fuzzer LOGIN; GRANT SELECT ON ALL TABLES IN SCHEMA public TO fuzzer")
    (SANDBOX / "dictionary").write_text(dictionary())
    sys.exit(not all(fuzz(db, target) for target in targets))


if __name__ == "__main__":
    main(sys.argv[1:] or TARGETS)
