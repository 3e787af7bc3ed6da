"""Times ADMM with a target of 15 variables and a logistic refit against ElasticNetCV, on one core.

    python3 bench/admm.py BALLAST BOOK.csv

The book has a column `bad` and numeric predictors named x*. Ballast is timed as
a whole process, from the file to its results; scikit-learn for its fit alone.
"""
import os
import pathlib
import subprocess
import sys
import tempfile
import time

os.environ.update(GOMAXPROCS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import pandas
from sklearn.linear_model import ElasticNetCV

SPEC = """
name: admm
outcome: {column: bad}
features: {include: ["x*"]}
validation: {folds: 0, holdout_fraction: 0}
grid: [{method: elastic_net, alpha: 0.5, solver: admm, loss: %s, target_variables: 15, refit: true}]
"""


def main(ballast: str, book: str) -> None:
    with tempfile.TemporaryDirectory() as work:
        for loss in ("squared", "logistic"):
            spec = pathlib.Path(work, "spec.yaml")
            spec.write_text(SPEC % loss)
            start = time.perf_counter()
            subprocess.run([ballast, "run", spec, "--data", book, "--out", work], check=True, capture_output=True)
            took = time.perf_counter() - start
            fit = pandas.read_csv(pathlib.Path(work, "fits.csv")).iloc[0]
            print(f"Ballast, selecting by {loss} loss: {took:.3f} s, {fit.variables} variables, {fit.status}")
    data = pandas.read_csv(book)
    x = data.filter(regex="^x")
    x = ((x - x.mean()) / x.std()).to_numpy()
    start = time.perf_counter()
    ElasticNetCV(l1_ratio=0.5).fit(x, data.bad)
    print(f"ElasticNetCV: {time.perf_counter() - start:.3f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
