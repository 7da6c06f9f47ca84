"""The model file: readable JSON that holds every float32 exactly."""

import hashlib
import re
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from bearingwatch.common.atomic import write_atomically
from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import MAX_MODEL_BYTES
from bearingwatch.runtime.model.known_answers import KnownAnswers, known_answers
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.numerics import NUMERICS_VERSION

FORMAT = "bearingwatch-model"
FORMAT_VERSION = 1

_LIST_OF_NUMBERS = re.compile(rb"\[\n[-+.,\de\s]+\]")


class _Header(msgspec.Struct):
    format: str
    version: int
    numerics: int


class _File(_Header, forbid_unknown_fields=True):
    sha256: str
    model: Model
    known_answers: KnownAnswers


def _to_json(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype == np.float32:
        # The shortest decimal of each, except where reading it through float64 would round it wrongly.
        shortest = value.astype(str).astype(np.float64)
        return np.where(shortest.astype(np.float32) == value, shortest, value).tolist()
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise NotImplementedError(f"a model cannot hold a {type(value).__name__}")


def _from_json(_type: type, value: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.array(value, np.float32)


def _encode(value: Any) -> bytes:
    return msgspec.json.encode(value, enc_hook=_to_json)


def _as_read_back(model: Model) -> Model:
    """This makes a rate of 12000 and one of 12000.0 the same model."""
    return msgspec.json.decode(_encode(model), type=Model, dec_hook=_from_json)


def _digest(read_back: Model) -> str:
    return hashlib.sha256(msgspec.json.encode(read_back, enc_hook=_to_json, order="sorted")).hexdigest()


def model_hash(model: Model) -> str:
    """SHA-256 of the model's content, whatever the layout of its file."""
    return _digest(_as_read_back(model))


def model_bytes(model: Model) -> bytes:
    normal = _as_read_back(model)
    file = _File(FORMAT, FORMAT_VERSION, NUMERICS_VERSION, _digest(normal), normal, known_answers(normal))
    indented = msgspec.json.format(_encode(file), indent=2)
    return _LIST_OF_NUMBERS.sub(lambda row: b"[%s]" % b" ".join(row[0][1:-1].split()), indented) + b"\n"


def require_replaceable(path: str | PathLike[str]) -> None:
    """Refuses a slip such as naming the manifest as the output."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(256)
        if start and FORMAT.encode() not in start and path.suffix != ".json":
            raise InputError(f"{path} exists and is not a model; name another file")


def save_model(model: Model, path: str | PathLike[str]) -> None:
    write_atomically(Path(path), model_bytes(model))


def load_model(path: str | PathLike[str]) -> Model:
    """Reads a model, and checks that it is whole and still gives the answers that it gave when saved."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise InputError(f"{path}: a model file is at most {MAX_MODEL_BYTES >> 20} MiB")
    try:
        text = path.read_text(encoding="utf-8-sig")
        _require_supported(path, msgspec.json.decode(text, type=_Header))
        file = msgspec.json.decode(text, type=_File, dec_hook=_from_json)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: the model is damaged, or this is not a model file: {error}") from error
    if _digest(file.model) != file.sha256:
        raise InputError(f"{path}: the model is damaged or was edited: its content does not match its hash")
    if _encode(known_answers(file.model)) != _encode(file.known_answers):
        raise InputError(
            f"{path}: the model no longer gives its known answers: "
            "the file is damaged, or this machine's arithmetic differs from the one that saved it"
        )
    return file.model


def _require_supported(path: Path, header: _Header) -> None:
    if header.format != FORMAT:
        raise InputError(f"{path}: this is not a bearingwatch model file")
    if (header.version, header.numerics) != (FORMAT_VERSION, NUMERICS_VERSION):
        raise InputError(
            f"{path}: the model has format {header.version} and numerics {header.numerics}, but this release "
            f"reads format {FORMAT_VERSION} and numerics {NUMERICS_VERSION}; upgrade bearingwatch"
        )


def as_model(model: Model | str | PathLike[str]) -> Model:
    return model if isinstance(model, Model) else load_model(model)
