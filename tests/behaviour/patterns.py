"""The events that a behaviour test says it expects, held against those recorded."""

import json
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Optional

from support import ACCESS_KINDS, functions, value
from support.traces import BYTE_KEYS, STATED_KINDS, Event, describe


def bytes_match(wanted: str, found: str) -> bool:
    form, _, rest = wanted.partition(":")
    if form == "hex":
        return found == rest
    if form == "text":
        return found == rest.encode().hex()
    return value(found) == int(wanted, 0) % (1 << 4 * len(found))


def stack_matches(wanted: list[str], found: list[str]) -> bool:
    """`wanted` is the top of the stack, in which ... stands for any frames."""
    if not wanted:
        return True
    if wanted[0] == "...":
        return any(stack_matches(wanted[1:], found[skipped:]) for skipped in range(len(found) + 1))
    return bool(found) and fnmatchcase(found[0], wanted[0]) and stack_matches(wanted[1:], found[1:])


def key_matches(event: Event, key: str, wanted: str) -> bool:
    if key == "stack":
        return stack_matches(wanted.split(","), functions(event))
    if key == "frames":
        return len(event["stack"]) == int(wanted)
    found = (event.get("stack") or [{}])[0].get(key) if key in ("line", "file", "module") else event.get(key)
    if found is None or wanted in ("none", "*"):
        return (found is None) == (wanted == "none")
    if key in BYTE_KEYS:
        return bytes_match(wanted, found)
    return fnmatchcase(found if isinstance(found, str) else json.dumps(found), wanted)


@dataclass
class Pattern:
    text: str
    kinds: list[str]
    keys: dict[str, str]
    covers: Optional[str]

    @staticmethod
    def parse(text: str) -> "Pattern":
        kinds, *words = text.split()
        keys = {key or "object": wanted for key, _, wanted in (word.rpartition("=") for word in words)}
        covers = keys.pop("covers", None)
        return Pattern(text, list(ACCESS_KINDS) if kinds == "access" else kinds.split("|"), keys, covers)

    def matches(self, event: Event) -> bool:
        return event["kind"] in self.kinds and all(key_matches(event, *item) for item in self.keys.items())


def check_total(verb: str, text: str, events: list[Event]) -> list[Event]:
    """Returns the events that the statement accounts for."""
    count, text = text.split(" ", 1) if verb == "total" else ("", text)
    pattern = Pattern.parse(text)
    found = [event for event in events if pattern.matches(event)]
    if (verb == "some" and not found) or (verb == "total" and len(found) != int(count)):
        near = [describe(event) for event in events if event["kind"] in pattern.kinds][:6]
        raise AssertionError("\n".join([f"expected {count or verb} of `{text}`, found {len(found)}, among", *near]))
    if pattern.covers:
        start, size = map(int, pattern.covers.split("+"))
        covered = {at for event in found for at in range(event["offset"], event["offset"] + event["size"])}
        wrong = sorted(covered ^ set(range(start, start + size)))
        assert not wrong, f"`{text}` is wrong at {len(wrong)} bytes, from offset {wrong[0]}"
    return found


def check_order(patterns: list[Pattern], events: list[Event]) -> None:
    for index in range(max(len(patterns), len(events))):
        if index < min(len(patterns), len(events)) and patterns[index].matches(events[index]):
            continue
        lines = [f"event {index} in order differs"]
        lines += [f"  matched  {describe(event)}" for event in events[max(0, index - 1):index]]
        lines += [f"  expected {pattern.text}" for pattern in patterns[index:index + 3]] or ["  expected no more"]
        lines += [f"  found    {describe(event)}" for event in events[index:index + 3]] or ["  found    no more"]
        raise AssertionError("\n".join(lines))


def check_statements(output: str, events: list[Event]) -> None:
    """Totals take their events first. What is left of the accesses must be the ordered statements, exactly."""
    statements = [line[1:].split(" ", 1) for line in output.splitlines() if line.startswith("@")]
    assert statements, "the program states no expectation"
    totals = dict.fromkeys((verb, text) for verb, text in statements if verb != "next")
    counted = {event["seq"] for verb, text in totals for event in check_total(verb, text, events)}
    ordered = [Pattern.parse(text) for verb, text in statements if verb == "next"]
    kinds = {*STATED_KINDS, *(kind for pattern in ordered for kind in pattern.kinds)}
    check_order(ordered, [event for event in events if event["kind"] in kinds and event["seq"] not in counted])
