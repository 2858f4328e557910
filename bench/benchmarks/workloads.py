"""The whole programs that are timed, each with its input and its object."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

from programs.compiler import cc1_command
from support import ROOT

from .peers import need

INPUTS = ROOT / "bench" / "inputs"
PYTHON_LOOP = """
def fill(table):
    for i in range(2_000_000):
        table[i & 1023] = None if i & 1 else str(i)
    return table
print(fill({}))
"""


@dataclass
class Workload:
    """`prepare` writes the input into a folder, and gives the command to run there."""
    name: str
    prepare: Callable[[Path], list[str]]
    option: str
    spec: str
    target: Optional[float] = None
    is_like_specint: bool = True
    fits_watchpoint: bool = False
    output: str = "stdout"
    stable_part: bytes = rb"(?s).+"


def bash(_: Path) -> list[str]:
    return [need("bash"), "-c", "for ((i=0;i<200000;i++)); do x=$i; done; echo $x"]


def python(_: Path) -> list[str]:
    return [str(Path("/usr/bin/python3").resolve()), "-c", PYTHON_LOOP]


def perl(_: Path) -> list[str]:
    return [need("perl"), str(INPUTS / "words.pl")]


def xz(folder: Path) -> list[str]:
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(5000)]
    (folder / "words.txt").write_text(" ".join(chance.choices(words, k=250_000)))
    return [need("xz"), "-T1", "--block-size=256K", "-c", "words.txt"]


def x264(folder: Path) -> list[str]:
    """A noisy picture that drifts, with fresh noise in a band of each frame."""
    width, height = 352, 288
    chance = random.Random(1)
    picture = bytes((x * x // 300 + y + chance.randrange(24)) % 256 for y in range(2 * height) for x in range(width))
    with open(folder / "frames.yuv", "wb") as video:
        for frame in range(60):
            start = frame * (width + 1)
            video.write(picture[start:start + width * (height - 8)] + chance.randbytes(width * 8))
            video.write(bytes([128]) * (width * height // 2))
    # Valgrind hides AVX-512, and the output would otherwise depend on that.
    return [need("x264"), "--quiet", "--no-progress", "--threads", "1", "--preset", "slow", "--cpu-independent",
            "--input-res", f"{width}x{height}", "-o", "-", "frames.yuv"]


def xalan(folder: Path) -> list[str]:
    chance = random.Random(1)
    orders = (f'<order customer="c{chance.randrange(2000)}"><item>{chance.getrandbits(64):x}</item>'
              f"<price>{chance.randrange(10000)}</price></order>\n" for _ in range(40_000))
    (folder / "orders.xml").write_text(f"<orders>{''.join(orders)}</orders>")
    return [need("Xalan"), "orders.xml", str(INPUTS / "totals.xsl")]


def gnugo(folder: Path) -> list[str]:
    (folder / "moves.gtp").write_text("boardsize 9\n" + "genmove black\ngenmove white\n" * 2 + "showboard\nquit\n")
    return [need("gnugo"), "--seed", "1", "--mode", "gtp", "--gtp-input", "moves.gtp"]


def stockfish(_: Path) -> list[str]:
    return [need("stockfish"), "bench", "16", "1", "9"]


def glpsol(_: Path) -> list[str]:
    return [need("glpsol"), "--math", str(INPUTS / "transport.mod")]


WORKLOADS = [
    Workload("cc1", cc1_command, "-w", "input_location", 1.15, fits_watchpoint=True, output="some.s"),
    Workload("bash", bash, "-w", "last_command_exit_value", 1.6, is_like_specint=False, fits_watchpoint=True),
    Workload("python3", python, "-w", "_Py_NoneStruct", 3.5, is_like_specint=False, fits_watchpoint=True),
    Workload("perl", perl, "-w", "PL_op_mutex"),
    Workload("xz", xz, "--alloc", "lzma_index_init"),
    Workload("x264", x264, "-w", "_IO_2_1_stdout_"),
    Workload("Xalan", xalan, "-w", "xercesc_3_2::XMLPlatformUtils::fgMemoryManager", fits_watchpoint=True),
    Workload("gnugo", gnugo, "-w", "_IO_2_1_stdout_"),
    Workload("stockfish", stockfish, "-w", "std::cout", stable_part=rb"nodes \d+|bestmove \w+"),
    Workload("glpsol", glpsol, "--alloc", "glp_create_prob", stable_part=rb"result \d+|obj = +\S+"),
]
