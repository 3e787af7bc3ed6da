"""Replay Lending Club's last 18 monthly retrains with new bins each month, and with the champion's kept.

A decision flips if a version and the next decide differently on an applicant of the next one's holdout. The
first declines a fifth of them. The next declines a fifth too, or else keeps the first one's cut-off in PD.
Usage: kept.py BALLAST LENDING_CLUB_CSV
"""
import io
import itertools
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scorecards import call

SPEC = """
name: replay
rows: {{to: {month}}}
outcome: {{column: bad, known_after_months: 12, as_of: 2017-12}}
columns: {{time: issue_d, id: loan_id, region: addr_state}}
features:
  exclude: [grade, sub_grade, int_rate, installment, earliest_cr_line]
  encoding: steps
  bins: {bins}
select: {{rule: best}}
validation: {{holdout_months: {holdout_months}}}
"""


def predictions(ballast: str, model: Path, data: Path) -> pd.Series:
    return pd.read_csv(io.StringIO(call(ballast, "score", model, "--data", data))).prediction


def replay(ballast: str, data: Path, keep: bool, holdout_months: int, work: Path) -> None:
    issued = pd.PeriodIndex(pd.read_csv(data).issue_d, freq="M")
    champion, before = work / "champion.json", None
    at_rate: list[float] = []
    at_pd: list[float] = []
    aucs: list[float] = []
    passes = 0
    for month in pd.period_range("2010-06", "2011-12", freq="M"):
        bins: dict[str, str] = {"keep": str(champion)} if keep and before is not None else {}
        (work / "spec.yaml").write_text(SPEC.format(month=month, bins=json.dumps(bins), holdout_months=holdout_months))
        call(ballast, "run", work / "spec.yaml", "--data", data, "--out", work)
        shutil.copy(work / "model.json", champion)
        after = predictions(ballast, champion, data)
        if before is not None:
            holdout = (issued > month - holdout_months) & (issued <= month)
            old, new = before[holdout], after[holdout]
            declined = old > old.quantile(0.8)
            at_rate.append((declined != (new > new.quantile(0.8))).mean())
            at_pd.append((declined != (new > old.quantile(0.8))).mean())
            summary = json.loads((work / "summary.json").read_text())
            aucs.append(summary["holdout"]["auc"])
            passes += all(gate["status"] != "failed" for gate in summary["gates"])
        before = after
    print(f"{holdout_months} months, {'kept' if keep else 'new'} bins: mean holdout AUC {np.mean(aucs):.4f}, {passes} pass every gate")
    for name, flips in (("rate", at_rate), ("PD", at_pd)):
        print(f"  flips at the same {name}: mean {np.mean(flips):.2%}, median {np.median(flips):.2%}, most {max(flips):.2%}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    for months, kept in itertools.product((3, 6), (False, True)):
        with tempfile.TemporaryDirectory() as scratch:
            replay(sys.argv[1], Path(sys.argv[2]), kept, months, Path(scratch))
