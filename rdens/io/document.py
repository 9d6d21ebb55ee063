"""The envelope of every saved record: versioned JSON with a checksum, written atomically."""

import hashlib
import json
import os
import shutil
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from rdens.io.fields import Field, FieldError, encode_array
from rdens.io.migrations import from_version1, from_version2

FORMAT, VERSION = "rdens-fit", 3
MIGRATIONS = {1: from_version1, 2: from_version2}  # each leads to the next version

Record = dict[str, Any]
Read = TypeVar("Read")


class Saveable(ABC):
    """A result that `rdens.load` can open again."""

    @abstractmethod
    def _record(self) -> Record: ...

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it to `path`, with the data that it rests on, as JSON that `rdens.load` reads.

        >>> import rdens, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     rdens.KDEConvex([0, 1, 1, 2, 4]).fit().smooth(0.5).save(f"{folder}/smooth.json")
        ...     rdens.load(f"{folder}/smooth.json").bandwidth
        0.5
        """
        _write(path, to_text(self._record()))


def to_text(record: Record) -> str:
    body = _canonical(record)
    header = json.dumps({"format": FORMAT, "version": VERSION, "sha256": _digest(body)})
    return f'{header[:-1]}, "fit": {body}}}\n'


def from_text(text: str | bytes, source: object, read: Callable[[Field], Read]) -> Read:
    """Apply `read` to the record, in the current version. Messages call the text `source`."""
    try:
        return read(_current_record(text, source))
    except FieldError as error:
        raise ValueError(
            f"{source} is damaged or is not a saved rdens fit: {error}. "
            "Restore it from a copy, or fit and save again."
        ) from None


def _write(path: str | os.PathLike[str], text: str) -> None:
    """A failure leaves any old file whole, and the new one is never more readable than the old."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {path}: the folder {target.parent} does not exist.")
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    mode = 0o600 if target.exists() else 0o666
    try:
        with open(
            draft, "x", encoding="ascii", opener=lambda name, flags: os.open(name, flags, mode)
        ) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _current_record(text: str | bytes, source: object) -> Field:
    try:
        document = json.loads(text)
        checksum = _digest(_canonical(document.get("fit"))) if isinstance(document, dict) else None
    except (ValueError, RecursionError) as error:
        raise FieldError(f"it is not valid JSON ({error})") from None
    if checksum is None or document.get("format") != FORMAT:
        raise FieldError(f"it lacks the mark {FORMAT!r}")
    envelope = Field(document, "file")
    if (version := envelope["version"].count(1)) > VERSION:
        raise ValueError(
            f"{source} has format version {version}, from a newer rdens; this one reads up to {VERSION}. "
            "Upgrade rdens."
        )
    if document.get("sha256") != checksum:
        raise FieldError("its checksum does not match")
    record = Field(envelope["fit"].value, "fit")
    for older in range(version, VERSION):
        record = Field(MIGRATIONS[older](record), "fit")
    return record


def _canonical(record: Any) -> str:
    return json.dumps(record, sort_keys=True, default=_encode)


def _digest(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()


def _encode(value: np.ndarray | np.generic) -> Any:
    return value.item() if isinstance(value, np.generic) else encode_array(value)
