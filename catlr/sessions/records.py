"""A tree of plain data as a flat set of records, which is how browser tabs merge their work.

A dict or a mutable dataclass is a branch. Anything else is a record, whose key is its path, as in
"lesson/answers/weight-count". A record is replaced, never modified, and a default is not stored:
changing a saved field's default changes what browsers have saved.
"""

import json
import secrets
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any, get_args, get_origin

from catlr.sessions.serialization import decode_value, get_field_types


def create_id() -> str:
    """Return a unique id that sorts by creation time."""
    return f"{time.time_ns() // 1_000_000}-{secrets.token_hex(3)}"


def list_records(branch: Any, prefix: str = "") -> Iterator[tuple[str, object]]:
    """Yield the key and the value of each record below `branch`."""
    branch_type: type = type(branch)
    if isinstance(branch, dict):
        children = list(branch.items())
    else:
        defaults = vars(_get_default(branch_type))
        values = ((name, getattr(branch, name)) for name in get_field_types(branch_type))
        children = [(name, value) for name, value in values if value != defaults[name]]
    for name, child in children:
        child_type: type = type(child)
        if _is_branch(child_type):
            yield from list_records(child, f"{prefix}{name}/")
        else:
            yield prefix + name, child


def set_record(branch: Any, branch_type: Any, key: str, text: str | None) -> object:
    """Set the record `key` below `branch` to the JSON `text`, or delete it. Return its value.

    Raises one of MALFORMED_DATA_ERRORS, and changes nothing, if `key` or `text` is invalid.
    """
    name, _, remainder = key.partition("/")
    if isinstance(branch, dict):
        child_type = get_args(branch_type)[1]
        if _is_branch(child_type):
            child = branch.get(name) or child_type()
            value = set_record(child, child_type, remainder, text)
            branch[name] = child
            if child == _get_default(child_type):
                del branch[name]
            return value
        if text is None:
            return branch.pop(key, None)
        branch[key] = decode_value(json.loads(text), child_type)
        return branch[key]

    child_type = get_field_types(branch_type)[name]
    if _is_branch(child_type):
        return set_record(getattr(branch, name), child_type, remainder, text)
    default = vars(_get_default(branch_type))[key]
    value = default if text is None else decode_value(json.loads(text), child_type)
    setattr(branch, name, getattr(replace(branch, **{name: value}), name))  # via __post_init__
    return getattr(branch, name)


@cache
def _is_branch(annotation: Any) -> bool:
    parameters = getattr(annotation, "__dataclass_params__", None)
    return not parameters.frozen if parameters else dict in (annotation, get_origin(annotation))


@cache
def _get_default(dataclass_type: type) -> Any:
    return dataclass_type()
