"""Reading a trace through the command's JSON."""

import json
from pathlib import Path
from typing import Any

from .process import ichnaea

Event = dict[str, Any]

ACCESS_KINDS = ("read", "write", "update")
STATED_KINDS = (*ACCESS_KINDS, "unseen")
BYTE_KEYS = ("old", "new", "value", "loaded")


def events(trace: Path, *filters: object) -> list[Event]:
    lines = ichnaea("log", "--json", "-i", trace, *filters).stdout.split("\n")
    return [json.loads(line) for line in lines if line]


def accesses(trace: Path, *filters: object) -> list[Event]:
    return [event for event in events(trace, *filters) if event["kind"] in ACCESS_KINDS]


def info(trace: Path) -> dict[str, Any]:
    return dict(json.loads(ichnaea("info", "--json", "-i", trace).stdout))


def functions(event: Event) -> list[str]:
    """The names on the event's stack, innermost first."""
    return [frame.get("function", "?") for frame in event.get("stack", [])]


def describe(event: Event) -> str:
    keys = (f"{key}={str(found)[:70]}" for key, found in event.items() if key not in ("stack", "time_ns", "kind"))
    return f"{event['kind']} {' '.join(keys)} stack={','.join(functions(event)[:8])}"


def value(hex_bytes: str, signed: bool = False) -> int:
    return int.from_bytes(bytes.fromhex(hex_bytes), "little", signed=signed)
