"""The Python side of race.sh: race.py DATA FITS [ebm].

Unless it is asked for EBM, it runs LightGBM if FITS holds trees, and else scikit-learn's elastic net on a Gram matrix.
"""
import sys

import numpy
import pandas


def elastic_net(x: numpy.ndarray, y: numpy.ndarray, x_test: numpy.ndarray, y_test: numpy.ndarray, plan: pandas.DataFrame) -> numpy.ndarray:
    """Returns each candidate's test MSE, negated."""
    from sklearn.linear_model import enet_path

    centre, spread, centred = x.mean(axis=0), x.std(axis=0), y - y.mean()
    scaled = numpy.asfortranarray((x - centre) / spread)
    shared = {"precompute": numpy.ascontiguousarray(scaled.T @ scaled), "Xy": scaled.T @ centred, "check_input": False}
    paths = [enet_path(scaled, centred, l1_ratio=alpha, alphas=path["lambda"].to_numpy(), **shared)[1] for alpha, path in plan.groupby("alpha")]
    errors = (x_test - centre) / spread @ numpy.hstack(paths) + (y.mean() - y_test)[:, None]
    return -numpy.square(errors).sum(axis=0) / max(1, len(y_test))


def trees(x: numpy.ndarray, y: numpy.ndarray, x_test: numpy.ndarray, y_test: numpy.ndarray, _: pandas.DataFrame) -> numpy.ndarray:
    """Returns the test AUC."""
    import lightgbm
    from sklearn.metrics import roc_auc_score

    model = lightgbm.train({"objective": "binary", "max_depth": 4, "num_leaves": 16, "verbose": -1}, lightgbm.Dataset(x, y), num_boost_round=200)
    return numpy.array([roc_auc_score(y_test, model.predict(x_test)) if len(y_test) else 0])


def ebm(x: numpy.ndarray, y: numpy.ndarray, train: int) -> float:
    """Returns the AUC, on the rows after the first `train`, of one fit with main effects and quick settings."""
    from interpret.glassbox import ExplainableBoostingClassifier
    from sklearn.metrics import roc_auc_score

    model = ExplainableBoostingClassifier(interactions=0, outer_bags=2, learning_rate=0.04, max_bins=256, n_jobs=-1)
    model.fit(x[:train], y[:train])
    return roc_auc_score(y[train:], model.decision_function(x[train:]))


def main(data: str, fits: str, peer: str = "") -> None:
    book = pandas.read_csv(data, engine="pyarrow")
    x, y = book.filter(regex="^x").to_numpy(float), book["bad"].to_numpy(float)
    plans = pandas.read_csv(fits, dtype={"fold": str}).query("method != 'intercept_only'")
    if peer == "ebm":
        print(ebm(x, y, int(plans.query("fold == 'final'")["train_rows"].iloc[0])))
        return
    fit = trees if plans["method"].iloc[0] == "trees" else elastic_net
    scores = []
    for fold, plan in plans.groupby("fold"):
        # The book is in order of month, and its folds have no wait.
        train, test = int(plan["train_rows"].iloc[0]), int(plan["test_rows"].fillna(0).iloc[0])
        score = fit(x[:train], y[:train], x[train : train + test], y[train : train + test], plan)
        if fold != "final":
            scores.append(score)
    print(abs(numpy.mean(scores, axis=0).max()))


if __name__ == "__main__":
    main(*sys.argv[1:])
