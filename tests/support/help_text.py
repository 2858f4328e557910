"""What the command says of itself in --help."""

import re

from support import ichnaea


def commands():
    found = re.findall(r"(?m)^  ([a-z]+) ", ichnaea("--help").stdout.split("Example")[0])
    assert {"record", "log"} <= set(found)
    return found


def options(command):
    return set(re.findall(r"(?m)^  (?:-\w, |    )(--[a-z-]+)", ichnaea(command, "--help").stdout))
