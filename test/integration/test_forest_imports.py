"""Imported forests score as their libraries do. `make test-libraries` runs this on the newest of each."""

import json

import numpy as np
import pandas as pd
import psycopg2
import pytest
from forests import assert_scores, docs_function, near_thresholds, scored, store, table
from sklearn import __version__ as sklearn_version
from sklearn import compose, ensemble, preprocessing, tree

IMPORT = "ef_import(%s, %s, %s)"
SKLEARN = tuple(map(int, sklearn_version.split(".")[:2]))


@pytest.fixture
def xgboost():
    return pytest.importorskip("xgboost")


@pytest.fixture
def lightgbm():
    return pytest.importorskip("lightgbm")


def import_xgboost(db, booster, **options):
    return store(db, IMPORT, "xgboost", booster.save_raw("json").decode(), json.dumps(options))


def import_lightgbm(db, booster, **options):
    return store(db, IMPORT, "lightgbm", booster.model_to_string().replace("\n", "\r\n"), json.dumps(options))


def frame(names=("red", "Green", "dark blue")):
    """With few categories, many, and ones that are numbers."""
    random = np.random.default_rng(2)
    x = pd.DataFrame({"net income": random.normal(size=3000)})
    x["colour"] = pd.Categorical(random.choice([*names, None], 3000))
    x["town"] = pd.Categorical(random.choice([f"town {n}" for n in range(70)], 3000))
    x["plan"] = pd.Categorical(random.choice([5, 7, 90], 3000))
    effects = random.normal(size=(3, 71))
    signal = x["net income"] + sum(effects[i][x[name].cat.codes] for i, name in enumerate(["colour", "town", "plan"]))
    return x, (signal > signal.median()).astype(int)


@pytest.mark.parametrize(
    ("target", "settings"),
    [
        ("two", {"objective": "binary:logistic", "base_score": 0.2}),
        ("two", {"objective": "binary:logistic", "tree_method": "exact", "gamma": 3, "max_depth": 9}),
        ("two", {"objective": "binary:logistic", "booster": "dart", "rate_drop": 0.3}),
        ("two", {"objective": "binary:logitraw", "base_score": 0.3}),
        ("two", {"objective": "reg:logistic"}),
        ("four", {"objective": "multi:softprob", "num_class": 4, "num_parallel_tree": 2, "subsample": 0.7}),
        ("four", {"objective": "rank:pairwise"}),
        ("number", {"objective": "reg:squarederror", "max_depth": 0, "max_leaves": 90, "grow_policy": "lossguide"}),
        ("number", {"objective": "reg:absoluteerror"}),
        ("number", {"objective": "reg:pseudohubererror"}),
        ("number two", {"objective": "reg:squarederror"}),
        *(("positive", {"objective": name}) for name in ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox")),
    ],
    ids=str,
)
def test_xgboost(db, xgboost, target, settings):
    x, targets = table()
    y = np.column_stack([targets[name] for name in target.split()])
    booster = xgboost.train({"tree_method": "hist", "nthread": 1} | settings, xgboost.DMatrix(x, y), 12)
    x = near_thresholds(x, import_xgboost(db, booster))
    assert_scores(db, x, booster.predict(xgboost.DMatrix(x)), 2e-5)


def test_xgboost_stops_at_the_best_round(db, xgboost):
    x, targets = table()
    rows, check = xgboost.DMatrix(x[:200], targets["two"][:200]), xgboost.DMatrix(x[200:], targets["two"][200:])
    settings = {"objective": "binary:logistic", "eta": 1, "nthread": 1}
    booster = xgboost.train(settings, rows, 50, evals=[(check, "check")], early_stopping_rounds=5, verbose_eval=False)
    best, last = booster.best_iteration + 1, booster.num_boosted_rounds()
    assert best < last
    for options, rounds in ({}, best), ({"rounds": last}, last):
        import_xgboost(db, booster, **options)
        assert_scores(db, x, booster.predict(xgboost.DMatrix(x), iteration_range=(0, rounds)), 2e-5)


@pytest.mark.parametrize("names", [("red", "Green", "dark blue"), ("grün", "rot", "weiß")])
def test_xgboost_with_categories(db, xgboost, names):
    x, y = frame(names)
    rows = xgboost.DMatrix(x, y, enable_categorical=True)
    booster = xgboost.train({"objective": "binary:logistic", "tree_method": "hist", "nthread": 1}, rows, 20)
    import_xgboost(db, booster)
    if xgboost.__version__ < "3.1" or not names[0].isascii():
        with pytest.raises(psycopg2.errors.InvalidParameterValue, match="does not name the categories"):
            scored(db, "ef_score", x)
        import_xgboost(db, booster, categories={name: x[name].cat.categories.tolist() for name in x.columns[1:]})
    assert_scores(db, x[x.columns[::-1]], booster.predict(rows), 2e-5)


@pytest.mark.parametrize(
    ("settings", "name"), [({"booster": "gblinear"}, "gblinear"), ({"objective": "binary:hinge"}, "binary:hinge")]
)
def test_xgboost_refusals(db, xgboost, settings, name):
    x, targets = table(100)
    with pytest.raises(psycopg2.errors.FeatureNotSupported, match=name):
        import_xgboost(db, xgboost.train(settings, xgboost.DMatrix(x, targets["two"]), 2))


@pytest.mark.parametrize(
    ("target", "settings"),
    [
        ("two", {"objective": "binary", "sigmoid": 0.7}),
        ("two", {"objective": "binary", "zero_as_missing": True}),
        ("two", {"objective": "binary", "use_missing": False}),
        ("two", {"objective": "binary", "boosting": "dart", "drop_rate": 0.5}),
        ("two", {"objective": "binary", "boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.6}),
        ("two", {"objective": "binary", "min_gain_to_split": 1e9}),
        ("two", {"objective": "cross_entropy"}),
        ("two", {"objective": "cross_entropy_lambda"}),
        ("four", {"objective": "multiclass", "num_class": 4}),
        ("four", {"objective": "multiclassova", "num_class": 4, "sigmoid": 2}),
        ("number", {"objective": "regression", "num_leaves": 200, "min_data_in_leaf": 2}),
        ("number", {"objective": "regression", "reg_sqrt": True}),
        *(("positive", {"objective": name}) for name in "l1 huber fair quantile mape poisson gamma tweedie".split()),
    ],
    ids=str,
)
def test_lightgbm(db, lightgbm, target, settings):
    x, targets = table()
    booster = lightgbm.train({"verbose": -1, "num_threads": 1} | settings, lightgbm.Dataset(x, targets[target]), 12)
    x = near_thresholds(x, import_lightgbm(db, booster))
    assert_scores(db, x, booster.predict(x), 1e-12)


def test_lightgbm_with_categories(db, lightgbm):
    x, y = frame(("grün", "rot", "weiß"))
    x.insert(1, "unused", pd.Categorical(["same"] * len(x)))
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1, "min_data_per_group": 5}
    booster = lightgbm.train(settings, lightgbm.Dataset(x, y), 30)
    import_lightgbm(db, booster)
    new = x.assign(town=x.town.cat.rename_categories({"town 3": "a new town"}))
    assert_scores(db, new, booster.predict(new), 1e-12)

    x["plan"] = x.plan.cat.as_ordered()
    booster = lightgbm.train(settings, lightgbm.Dataset(x, y), 30)
    with pytest.raises(psycopg2.errors.InvalidParameterValue, match="which columns"):
        import_lightgbm(db, booster)
    import_lightgbm(db, booster, categories={name: x[name].cat.categories.tolist() for name in x.columns[1:]})
    assert_scores(db, x, booster.predict(x), 1e-12)


def test_lightgbm_refusals(db, lightgbm):
    x, targets = table(300, gaps=False)
    for settings, name in (
        ({"linear_tree": True}, "linear_tree"),
        ({"objective": lambda p, _: (p - 1, 0 * p + 1)}, "custom"),
    ):
        with pytest.raises(psycopg2.errors.FeatureNotSupported, match=name):
            import_lightgbm(db, lightgbm.train({"verbose": -1} | settings, lightgbm.Dataset(x, targets["number"]), 3))


@pytest.mark.parametrize(
    ("target", "model"),
    [
        ("four", tree.DecisionTreeClassifier()),
        ("number", tree.DecisionTreeRegressor(max_depth=5)),
        ("two", ensemble.RandomForestClassifier(10)),
        ("number two", ensemble.RandomForestRegressor(10)),
        ("four", ensemble.ExtraTreesClassifier(10, min_samples_leaf=3)),
        ("four", ensemble.BaggingClassifier(n_estimators=10, max_features=4, max_samples=6)),
        ("number", ensemble.BaggingRegressor(n_estimators=5, max_features=3)),
        ("two", ensemble.AdaBoostClassifier(n_estimators=20)),
        ("four", ensemble.AdaBoostClassifier(tree.DecisionTreeClassifier(max_depth=3), n_estimators=20)),
        ("two", ensemble.GradientBoostingClassifier(n_estimators=15)),
        ("four", ensemble.GradientBoostingClassifier(n_estimators=5)),
        ("number", ensemble.GradientBoostingRegressor(n_estimators=15, loss="huber")),
        ("four", ensemble.HistGradientBoostingClassifier(max_iter=5)),
        ("positive", ensemble.HistGradientBoostingRegressor(max_iter=15, loss="poisson")),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_scikit_learn(db, target, model):
    name = type(model).__name__
    gaps = name.startswith("Hist") or (SKLEARN >= (1, 4) and name.startswith(("Decision", "Random")))
    x, targets = table(gaps=gaps)
    model.set_params(random_state=0).fit(x, np.column_stack([targets[name] for name in target.split()]).squeeze())
    x = near_thresholds(x, store(db, "%s::ef_forest", docs_function("forests.md", "export")(model)), gaps)
    if not hasattr(model, "classes_"):
        assert_scores(db, x, model.predict(x), 1e-12)
        return
    assert_scores(db, x, model.predict_proba(x), 1e-12)
    clear = np.diff(np.sort(model.predict_proba(x))[:, -2:]).ravel() > 1e-12 * ("Boost" in name) - 1e-300
    assert (scored(db, "ef_predict", x) - 1 == model.predict(x))[clear].all()
    if "Forest" in name:
        assert (scored(db, "ef_votes", x).T - 1 == [member.predict(x) for member in model.estimators_]).all()


def test_scikit_learn_on_dummies(db):
    x, y = frame()
    dummies = pd.get_dummies(x, drop_first=True)
    model = ensemble.RandomForestClassifier(10, random_state=0).fit(dummies, y)
    store(db, "%s::ef_forest", docs_function("forests.md", "export")(model, one_hot=["colour", "town", "plan"]))
    assert_scores(db, x, model.predict_proba(dummies), 1e-12)


def one_hot_encoder(sparse_threshold, **settings):
    encoder = [("categories", preprocessing.OneHotEncoder(**settings), ["colour", "town"])]
    return compose.ColumnTransformer(
        encoder, remainder="passthrough", sparse_threshold=sparse_threshold, verbose_feature_names_out=False
    )


@pytest.mark.parametrize("method", ["exact", "hist"])
@pytest.mark.parametrize("sparse_threshold", [0, 1])
def test_xgboost_after_a_one_hot_encoder(db, xgboost, method, sparse_threshold):
    x, y = frame()
    x = x.astype({"colour": str, "town": str, "plan": int}).assign(plan=lambda x: x.plan - 5)
    encoder = one_hot_encoder(sparse_threshold, min_frequency=40)
    matrix = xgboost.DMatrix(encoder.fit_transform(x), y)
    booster = xgboost.train({"objective": "binary:logistic", "tree_method": method}, matrix, 20)
    import_xgboost(db, booster, feature_names=list(encoder.get_feature_names_out()), one_hot=["colour", "town"])
    scores = booster.predict(matrix)
    assert_scores(db, x, np.c_[1 - scores, scores], 1e-5)


def test_lightgbm_on_dummies_with_spaces(db, lightgbm):
    x, y = frame((" red", " Green", " dark blue"))
    dummies = pd.get_dummies(x)
    booster = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(dummies, y), 20)
    import_lightgbm(db, booster, one_hot=["colour", "town", "plan"])
    scores = booster.predict(dummies)
    assert_scores(db, x, np.c_[1 - scores, scores], 1e-12)


def test_too_few_categories_are_refused(db, lightgbm):
    x, y = frame()
    codes = pd.DataFrame({"plan": x.plan.cat.codes})
    booster = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(codes, y), 5)
    import_lightgbm(db, booster, categories={"plan": [5, 7, 90]})
    with pytest.raises(psycopg2.Error, match="fewer names than the model has codes"):
        import_lightgbm(db, booster, categories={"plan": [5, 90]})
