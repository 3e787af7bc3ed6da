"""Writes a generated book in another format, and says how long a peer takes to read it back.

    python3 bench/formats.py BOOK.csv parquet|svmlight|xlsx OUT

The peer's time is that of its call alone, without starting Python.
"""
import sys
import time
from collections.abc import Callable

import pandas as pd
import pyarrow.parquet
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

SHEET_ROWS = 10_000  # more take minutes to write


def report(what: str, peer: str, read: Callable[[str], object]) -> None:
    start = time.perf_counter()
    read(out)
    print(f"{what} ({peer}: {time.perf_counter() - start:.2f})")


source, kind, out = sys.argv[1:]
book = pd.read_csv(source, engine="pyarrow", dtype={"month": str})
if kind == "parquet":
    book.to_parquet(out)
    pyarrow.parquet.read_table(out)  # the first call loads libraries
    report("Parquet", "pyarrow", pyarrow.parquet.read_table)
elif kind == "svmlight":
    dump_svmlight_file(book.select_dtypes("number").drop(columns="bad").fillna(0), book.bad, out, zero_based=False)
    report("svmlight", "scikit-learn", load_svmlight_file)
else:
    with open(out, "wb") as file:
        book.head(SHEET_ROWS).to_excel(file, index=False, engine="openpyxl")
    report(f"xlsx of {min(len(book), SHEET_ROWS):,} rows", "pandas", pd.read_excel)
