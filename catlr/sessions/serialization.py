"""A record's value to JSON, and back by type annotation. Bytes are referenced as blobs."""

import dataclasses
import hashlib
import json
from dataclasses import dataclass, field
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from catlr.errors import CatlrError

MALFORMED_DATA_ERRORS = (
    CatlrError,
    ValueError,
    TypeError,
    LookupError,
    OverflowError,
    RecursionError,
)


@dataclass(frozen=True)
class Blob:
    """A reference to bytes that the browser stores. `blobs.read_blobs` returns them."""

    key: str  # their SHA-256; random for an upload, since browsers hash only on https
    # A new blob's bytes, until `encode_value` hands them over to be saved.
    new_contents: list[bytes] = field(default_factory=list, compare=False, repr=False)


def compute_hash(data: bytes) -> str:
    """Return the SHA-256 of `data` as hex digits."""
    return hashlib.sha256(data).hexdigest()


def create_blob(data: bytes) -> Blob:
    """Return a reference to `data`, which is saved with the first record that holds it."""
    return Blob(compute_hash(data), [data])


def encode_value(value: object, new_blobs: dict[str, bytes]) -> str:
    """Return the JSON of `value`, and move the bytes of its new blobs to `new_blobs`."""

    def convert_object(item: Any) -> Any:
        if not isinstance(item, Blob):
            item_type: type = type(item)
            return {name: getattr(item, name) for name in get_field_types(item_type)}
        if item.new_contents:
            new_blobs[item.key] = item.new_contents.pop()
        return {"$blob": item.key}

    return json.dumps(value, default=convert_object, separators=(",", ":"))


def decode_value(data: Any, annotation: Any) -> Any:
    """Return the untrusted JSON `data` as the type `annotation`, and never as another.

    A dataclass's missing fields get their defaults. Raises one of MALFORMED_DATA_ERRORS.
    """
    if annotation in (str, int, bool, NoneType):
        return _check_type(data, annotation)
    if annotation is float:
        return float(_check_type(data, int, float))
    if annotation is Blob:
        return Blob(_check_type(data["$blob"], str))
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):  # always X | None
        return None if data is None else decode_value(data, arguments[0])
    if origin is Literal:
        return arguments[arguments.index(data)]
    if origin in (list, tuple):
        return origin(decode_value(item, arguments[0]) for item in _check_type(data, list))
    if origin is dict:
        items = _check_type(data, dict).items()
        return {key: decode_value(item, arguments[1]) for key, item in items}
    types = get_field_types(annotation)
    names = _check_type(data, dict).keys() & types
    return annotation(**{name: decode_value(data[name], types[name]) for name in names})


@cache
def get_field_types(dataclass_type: type) -> dict[str, Any]:
    """Return the annotation of each field, except those in the class's UNSAVED_FIELDS."""
    hints, unsaved = get_type_hints(dataclass_type), getattr(dataclass_type, "UNSAVED_FIELDS", ())
    names = (item.name for item in dataclasses.fields(dataclass_type))
    return {name: hints[name] for name in names if name not in unsaved}


def _check_type(data: Any, *types: type) -> Any:
    if type(data) not in types:
        raise TypeError(f"expected {types[-1].__name__}, not {type(data).__name__}")
    return data
