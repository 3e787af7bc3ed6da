"""Saves FOLDER/model.json as an MLflow model, for serving.sh, and its test records beside it.

The port is plain Python, and gives no reasons: MLflow has as little to do as it can.
"""
import bisect
import json
import math
import pathlib
import sys
from typing import Any

import mlflow.pyfunc
import pandas


def contribution(p: dict[str, Any], raw: Any) -> float:
    bins, cuts, special = p["bins"], p.get("cuts", []), p.get("special", [])
    if raw is None or raw != raw or raw == "":
        place = len(bins) - 1
    elif p["type"] == "text":
        place = p["places"].get(raw, p.get("unseen", 0))
    elif raw in special:
        place = len(cuts) + 1 + special.index(raw)
    else:
        place = bisect.bisect_right(cuts, raw)
    value = bins[place].get("woe", 0)
    if p["encoding"] == "linear":
        clip = p.get("clip", {"min": -math.inf, "max": math.inf})
        value = min(max(raw, clip["min"]), clip["max"]) if place == 0 else p.get("fill", 0)
    return p["coefficient"] * value + (p["flags"][place] if "flags" in p else 0)


class Port(mlflow.pyfunc.PythonModel):
    def __init__(self, model: dict[str, Any]) -> None:
        self.intercept, self.predictors = model["intercept"], model["predictors"]
        for p in self.predictors:
            p["places"] = {level: i for i, b in enumerate(p["bins"]) for level in b.get("levels", [])}

    def predict(self, context: Any, model_input: pandas.DataFrame, params: Any = None) -> list[float]:
        rows = (dict(zip(model_input.columns, row)) for row in model_input.to_numpy(dtype=object))
        scores = (self.intercept + sum(contribution(p, row[p["name"]]) for p in self.predictors) for row in rows)
        return [1 / (1 + math.exp(-score)) for score in scores]


folder = pathlib.Path(sys.argv[1])
model = json.loads((folder / "model.json").read_text())
if model["kind"] != "linear" or "scorecard" not in model:
    sys.exit("give a spec with a binary outcome and no trees")
port, records = Port(model), [test["record"] for test in model["tests"]]
for got, test in zip(port.predict(None, pandas.DataFrame(records)), model["tests"]):
    assert abs(got - test["prediction"]) < 1e-9, "the port is not the same model"
mlflow.pyfunc.save_model(str(folder / "mlflow"), python_model=port, pip_requirements=[])
(folder / "records").write_text("".join(json.dumps(record) + "\n" for record in records))
print(f"{len(port.predictors)} inputs, {len(records)} different records")
