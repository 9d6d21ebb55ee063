"""Compiled code is reused, but never once anything in it has changed."""

import os
import subprocess
import sys
from pathlib import Path

import rdens
from rdens.numerics import kernel_cache
from rdens.numerics.family import height

CALLER = """
from rdens.numerics.arrays import kernel
from callee import STEP, add

@kernel
def twice(x):
    return add(add(x)) + STEP

print(twice(0), sum(twice.stats.cache_hits.values()))
"""
CALLEE = """
from rdens.numerics.arrays import kernel
from constants import STEP

@kernel
def add(x):
    return x + {}
"""


def test_a_changed_callee_or_constant_recompiles_and_a_bad_file_costs_only_a_compile(tmp_path):
    def run():
        environment = os.environ | {
            "PYTHONPATH": str(Path(rdens.__file__).parents[1]),
            "NUMBA_CACHE_DIR": "cache",
        }
        command = [sys.executable, "-B", "caller.py"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    for name, text in {"caller": CALLER, "callee": CALLEE.format(1), "constants": "STEP = 100"}.items():
        (tmp_path / f"{name}.py").write_text(text)
    assert [run(), run()] == [["102", "0"], ["102", "1"]]
    (tmp_path / "callee.py").write_text(CALLEE.format(2))
    assert run() == ["104", "0"]
    (tmp_path / "constants.py").write_text("STEP = 200")
    assert run() == ["204", "0"]
    caller, callee = (next(tmp_path.glob(f"cache/*/{name}.*.nbi")) for name in ("caller", "callee"))
    caller.write_bytes(b"")
    callee.unlink()
    callee.mkdir()  # neither readable nor writable as a file, even by root
    assert [run(), run()] == [["204", "0"], ["204", "1"]]


def test_compiling_is_announced_once_and_only_to_a_terminal(monkeypatch, capsys):
    for watched, lines in ((False, 0), (True, 1)):
        monkeypatch.setattr(kernel_cache, "is_interactive", lambda watched=watched: watched)
        kernel_cache._announce_compiling.cache_clear()
        with monkeypatch.context() as patch:
            patch.setattr(kernel_cache.FunctionCache, "load_overload", lambda *arguments: None)
            for _ in range(2):
                height._cache.load_overload((), None)
        assert capsys.readouterr().err.count("rdens is compiling") == lines


def test_a_rename_in_numba_costs_only_a_compile(monkeypatch):
    monkeypatch.delattr(height._cache, "_cache_file")
    assert height._cache.load_overload((), None) is None
