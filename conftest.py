"""Settings shared by the tests and the docstring examples."""

import hashlib
import os
from pathlib import Path

from hypothesis import settings

ROOT = Path(__file__).parent

# numba's cache misses edits to a callee in another file, so key it on every file that holds a kernel.
sources = [path.read_bytes() for path in sorted((ROOT / "rdens").rglob("*.py"))]
digest = hashlib.sha256(b"".join(source for source in sources if b"kernel" in source)).hexdigest()
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".numba_cache" / digest[:16])
os.environ["MPLBACKEND"] = "Agg"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

if __name__ == "__main__":
    print(os.environ["NUMBA_CACHE_DIR"])
