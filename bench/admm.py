"""Times ADMM with a target of 15 variables and a logistic refit against ElasticNetCV, on one core.

    go run ./bench/wide -rows 50000 -columns 128 > book.csv && python3 bench/admm.py book.csv

Both are timed for the fitting alone. ElasticNetCV has its defaults, and one l1_ratio.
"""
import os
import subprocess
import sys
import timeit

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import pandas
from sklearn.linear_model import ElasticNetCV

book = os.path.abspath(sys.argv[1])
subprocess.run(["go", "test", "./bench", "-run", "none", "-bench", "Target", "-cpu", "1", "-data", book], check=True)
data = pandas.read_csv(book)
x = data.filter(regex="^x")
scaled = ((x - x.mean()) / x.std()).to_numpy()
seconds = timeit.timeit(lambda: ElasticNetCV(l1_ratio=0.5).fit(scaled, data.bad), number=5) / 5
print(f"ElasticNetCV {1000 * seconds:.0f} ms")
