"""Races a cross-validated lasso path on an svmlight file against sparse glmnet.

    python3 bench/sparse.py BALLAST FILE.svm.gz

Both are timed as whole processes, from the file, on the same folds and lambdas.
The label 1 is bad. RSCRIPT names an Rscript that has glmnet.
"""
import gzip
import os
import pathlib
import random
import subprocess
import sys
import tempfile
import time

FOLDS, REPEATS = 5, 3


def timed(*command: str | pathlib.Path) -> tuple[float, float, float]:
    """Returns the least wall and CPU seconds, and the peak MB."""
    runs = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"{command} failed")
        runs.append((time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    wall, cpu, memory = zip(*runs)
    return min(wall), min(cpu), max(memory)


ballast, source = sys.argv[1:]
with tempfile.TemporaryDirectory() as folder:
    # Each row's fold is written into the file as x0, so that both programs have the same ones.
    data, spec, out, peer = (f"{folder}/{name}" for name in ("data.svm.gz", "spec.yaml", "out", "glmnet.csv"))
    random.seed(1)
    with gzip.open(source, "rt") as lines, gzip.open(data, "wt") as copy:
        for line in lines:
            label, _, rest = line.strip().partition(" ")
            print(label, f"0:{random.randint(1, FOLDS)}", rest, file=copy)
    pathlib.Path(spec).write_text(
        "name: sparse\noutcome: {column: label, bad: [1]}\ncolumns: {region: x0}\n"
        f"validation: {{scheme: leave_region_out, folds: {FOLDS}, holdout_fraction: 0}}\ngrid: [{{method: lasso}}]\n")
    ours = timed(ballast, "run", spec, "--data", data, "--out", out)
    script = pathlib.Path(__file__).with_suffix(".R")
    theirs = timed(os.environ.get("RSCRIPT", "Rscript"), script, data, f"{out}/fits.csv", peer)
    gaps = subprocess.check_output([os.environ.get("RSCRIPT", "Rscript"), script, data, f"{out}/fits.csv", peer, f"{out}/coefficients.csv"], text=True)

for name, figures in ("ballast", ours), ("glmnet", theirs):
    print("%-8s %.2f s, %.2f CPU-s, %.0f MB" % (name, *figures))
print(f"ratio    {theirs[0] / ours[0]:.2f}, in CPU {theirs[1] / ours[1]:.2f}\n{gaps}", end="")
