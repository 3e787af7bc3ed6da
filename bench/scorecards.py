"""Compare the card that `ballast init` drafts with WoE, EBM and LightGBM, on the same rows and columns of three public sets.

Usage: scorecards.py BALLAST DATA_FOLDER [CSV_FILE ...]
"""
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import lightgbm
import pandas as pd
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.metrics import roc_auc_score


@dataclass(frozen=True)
class Book:
    file: str
    outcome: str
    left_out: str  # the lender's own score, and what is known only later
    flags: str = ""
    settings: str = ""
    header: int = 0


BOOKS = [
    Book("taiwan.csv", "default payment next month", "", header=1),
    Book("lending_club.csv", "bad", "grade sub_grade int_rate installment",
         "--time issue_d --known-after-months 12 --as-of 2017-12", "validation: {holdout_months: 6}"),
    Book("sba.csv", "default", "term mis_status chg_off_date chg_off_prin_gr balance_gross disbursement_date disbursement_gross approval_fy",
         "--time approval_date --known-after-months 12", "rows: {to: 2007-12}\nvalidation: {holdout_months: 36}"),
]


def call(*command: object) -> str:
    return subprocess.run([str(part) for part in command], check=True, capture_output=True, text=True).stdout


def run(ballast: str, spec: str, work: Path) -> str:
    (work / "spec.yaml").write_text(spec)
    call(ballast, "run", work / "spec.yaml", "--data", work / "book.csv", "--out", work, "--predictions")
    predictors = json.loads((work / "model.json").read_text())["predictors"]
    rows = sum(b["rows"] > 0 for p in predictors for b in p["bins"])
    auc = json.loads((work / "summary.json").read_text())["holdout"]["auc"]
    return f"{auc:.4f} with {len(predictors)} predictors in {rows} rows"


def peers(data: pd.DataFrame, outcome: str, work: Path) -> None:
    """Fit the peers to the last run's rows, with every column that passed its screens."""
    model = json.loads((work / "model.json").read_text())
    unused = [d["variable"] for d in model["dropped"] if d["code"] in ("weak", "crowded", "shrunk")]
    x = data[[p["name"] for p in model["predictors"]] + unused].copy()
    for name in x.select_dtypes(exclude="number"):
        x[name] = x[name].astype("category")
    sample = pd.read_csv(work / "predictions.csv")["sample"]
    train, test, y = sample == "development", sample == "holdout", data[outcome]
    ebm = ExplainableBoostingClassifier(interactions=0, random_state=1).fit(x[train], y[train])
    rows = sum(int((weights > 0).sum()) for weights in ebm.bin_weights_)
    print(f"  EBM, main effects: {roc_auc_score(y[test], ebm.decision_function(x[test])):.4f} with {x.shape[1]} predictors in {rows} rows")
    settings = {"objective": "binary", "max_depth": 4, "num_leaves": 16, "learning_rate": 0.05, "verbose": -1}
    trees = lightgbm.train(settings, lightgbm.Dataset(x[train], y[train]), 200)
    print(f"  LightGBM: {roc_auc_score(y[test], trees.predict(x[test])):.4f}")


def compare(ballast: str, folder: Path, book: Book, work: Path) -> None:
    data = pd.read_csv(folder / book.file, header=book.header, keep_default_na=False, na_values=[""]).drop(columns=book.left_out.split())
    data.to_csv(work / "book.csv", index=False)
    draft = call(ballast, "init", work / "book.csv", "--outcome", book.outcome, *book.flags.split()) + "\n" + book.settings
    print(book.file)
    print("  WoE:", run(ballast, draft.replace("encoding: steps", "encoding: woe"), work))
    print("  Steps, ten variables:", run(ballast, re.sub(r"max_variables: \d+", "max_variables: 10", draft), work))
    print("  Steps, five interactions:", run(ballast, draft.replace("encoding: steps", "interactions: 5\n  encoding: steps"), work))
    print("  Steps, as drafted:", run(ballast, draft, work), flush=True)
    peers(data, book.outcome, work)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for chosen in BOOKS:
        if chosen.file in (sys.argv[3:] or [chosen.file]):
            with tempfile.TemporaryDirectory() as scratch:
                compare(sys.argv[1], Path(sys.argv[2]), chosen, Path(scratch))
