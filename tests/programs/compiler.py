"""GCC's compiler proper, and something for it to compile."""

from pathlib import Path

from support import run

FUNCTION = """
int pick_{n}(const int *values, int count)
{{
    return count > {divisor} ? values[count] * {n} : values[0] >> {shift};
}}
"""


def cc1_command(folder: Path, functions: int = 400) -> list[str]:
    """Run in the folder, it writes some.s."""
    source = (FUNCTION.format(n=n, divisor=n % 13 + 2, shift=n % 5 + 1) for n in range(functions))
    (folder / "some.c").write_text("".join(source))
    return [run(["gcc", "-print-prog-name=cc1"]).stdout.strip(), "-quiet", "-O2", "some.c", "-o", "some.s"]
