"""Reading a CSV file into a typed table, beside pandas: python benchmarks/reading.py [ROWS...]"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from engine.data.reading import read_table


def write_table(path: Path, rows: int) -> None:
    random = np.random.default_rng(rows)
    columns = {f"x{index}": random.normal(size=rows).round(5) for index in range(19)}
    columns["colour"] = random.choice(["red", "green", "blue"], rows)
    columns["class"] = random.choice(["yes", "no"], rows)
    pyarrow.csv.write_csv(pa.table(columns), path)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        write_table(path, 1000)
        read_table(path)  # imports are not what is measured
        for rows in map(int, sys.argv[1:] or [1000, 100_000, 1_000_000]):
            write_table(path, rows)
            for name, read in [("evoweb", read_table), ("pandas", pd.read_csv)]:
                start = time.process_time()
                read(path)
                print(f"{rows:>9,} x 21  {name}  {time.process_time() - start:.3f} CPU seconds")


if __name__ == "__main__":
    main()
