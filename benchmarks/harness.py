"""Timing, tables, and running the R peers on the same data."""

import subprocess
import tempfile
import timeit
from pathlib import Path

import numpy as np


def seconds(function, repeat=5):
    """The least time of one call, after a call that compiles and warms the caches."""
    once = min(timeit.timeit(function, number=1), 1e9)
    once = timeit.timeit(function, number=1) if once < 20 else once
    number = max(1, int(0.02 / once))
    return once if once > 3 else min(timeit.repeat(function, number=number, repeat=repeat)) / number


def table(title, header, rows):
    """Print a Markdown table, row by row."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        cells = (f"{float(f'{cell:.3g}'):,g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def has_r_package(name):
    try:
        return subprocess.run(["Rscript", "-e", f"library({name})"], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


def in_r(code, **arrays):
    """The numbers that R `code` evaluates to, with each array bound to its name."""
    with tempfile.TemporaryDirectory() as folder:
        lines = []
        for name, array in arrays.items():
            array = np.asarray(array, float)
            array.ravel("F").tofile(Path(folder, name))
            shape = f"; dim({name}) <- c{array.shape}" if array.ndim > 1 else ""
            lines.append(f"{name} <- readBin('{name}', 'double', {array.size}){shape}")
        lines.append(f"writeBin(as.double(local({{\n{code}\n}})), 'result')")
        Path(folder, "script.R").write_text(R_TIMER + "\n".join(lines))
        subprocess.run(["Rscript", "script.R"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return np.fromfile(Path(folder, "result"))


R_TIMER = """
seconds <- function(call) {
  call <- substitute(call); frame <- parent.frame()
  run <- function(number) {
    start <- Sys.time()
    for (i in seq_len(number)) eval(call, frame)
    as.double(Sys.time() - start, units = "secs") / number
  }
  once <- run(1)
  if (once > 2) once else min(replicate(3, run(max(1, floor(0.03 / once)))))
}
"""
