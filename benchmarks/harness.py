"""Timing, tables, and running the R peers on the same data."""

import subprocess
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np


def seconds(function, repeat=5, timer=time.process_time):
    """The least time of one call, after a call that compiles and warms the caches.

    The processor's clock ignores other jobs. Work in other processes needs `time.perf_counter`.
    """
    timed = timeit.Timer(function, timer=timer)
    once = timed.timeit(1)
    once = timed.timeit(1) if once < 20 else once
    number = max(1, int(0.02 / once))
    return once if once > 3 else min(timed.repeat(repeat, number)) / number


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
    start <- sum(proc.time()[1:2])
    for (i in seq_len(number)) eval(call, frame)
    (sum(proc.time()[1:2]) - start) / number
  }
  once <- run(1)
  if (once > 5) return(once)
  number <- 1 # the clock ticks in milliseconds, so quick calls are timed in batches
  while (run(number) * number < 0.05) number <- 4 * number
  min(replicate(3, run(number)))
}
"""
