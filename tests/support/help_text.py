"""What the command says of itself in --help."""

import re

from .process import ichnaea


def commands() -> list[str]:
    found = re.findall(r"(?m)^  ([a-z]+) ", ichnaea("--help").stdout.split("Example")[0])
    assert {"record", "log"} <= set(found)
    return found


def options(command: str) -> set[str]:
    return set(re.findall(r"(?m)^  (?:-\w, |    )(--[a-z-]+)", ichnaea(command, "--help").stdout))
