"""The whole programs that are timed, each with its input and its object.

Each object is one that the program's main loop uses, and that a user could want to watch. Debian strips its programs,
so most are heap blocks, known by an exported caller and a size. Where a program's central state makes tens of millions
of events, as an encoder's does, the object is a part that makes under ten million.
"""

import os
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


@dataclass(frozen=True)
class Workload:
    """`prepare` writes the input into a folder, and gives the command to run there."""
    name: str
    prepare: Callable[[Path], list[str]]
    object_name: str
    options: tuple[str, ...]
    target: Optional[float] = None
    is_like_specint: bool = True
    fits_watchpoint: bool = False
    output: str = "stdout"
    stable_part: bytes = rb"(?s).+"

    @property
    def is_on_heap(self) -> bool:
        return "--alloc" in self.options


def blocks(site: str, size: object) -> tuple[str, ...]:
    return "--alloc", site, "--alloc-size", str(size)


def bash(_: Path) -> list[str]:
    return [need("bash"), "-c", "for ((i=0;i<200000;i++)); do x=$i; done; echo $x"]


def python(_: Path) -> list[str]:
    return [str(Path("/usr/bin/python3").resolve()), "-c", PYTHON_LOOP]


def perl(_: Path) -> list[str]:
    return [need("perl"), str(INPUTS / "words.pl")]


def write_words(folder: Path, count: int) -> None:
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(5000)]
    (folder / "words.txt").write_text(" ".join(chance.choices(words, k=count)))


def xz(folder: Path) -> list[str]:
    write_words(folder, 250_000)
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


def sqlite3(_: Path) -> list[str]:
    return [need("sqlite3"), "-init", os.devnull, ":memory:", f".read '{INPUTS / 'index.sql'}'"]


def lua(_: Path) -> list[str]:
    return [need("lua5.4"), str(INPUTS / "words.lua")]


def pigz(folder: Path) -> list[str]:
    write_words(folder, 50_000)
    return [need("pigz"), "--no-name", "--processes", "4", "--blocksize", "32", "-c", "words.txt"]


WORKLOADS = [
    Workload("cc1", cc1_command, "the current source location", ("-w", "input_location"), 1.1, fits_watchpoint=True,
             output="some.s"),
    Workload("perl", perl, "the state of its hash function", ("-w", "PL_hash_state_w")),
    Workload("xz", xz, "the LZMA2 coder, with its output chunk", blocks("lzma_stream_encoder", "65536:66000")),
    Workload("x264", x264, "the descriptors of its frames", blocks("x264_malloc", "16000:16200")),
    Workload("Xalan", xalan, "the empty string that all elements share",
             ("-w", "XalanSourceTreeElement::s_emptyString")),
    Workload("gnugo", gnugo, "the transposition table", blocks("__libc_start_main", 11_200_000)),
    Workload("stockfish", stockfish, "the transposition table", blocks("__libc_start_main", 16 << 20),
             stable_part=rb"nodes \d+|bestmove \w+"),
    Workload("glpsol", glpsol, "the problem", ("--alloc", "glp_create_prob"), 2,
             stable_part=rb"result \d+|obj = +\S+(?=.*\nOPTIMAL)"),  # a slow run prints more lines of progress
    Workload("bash", bash, "the last exit status", ("-w", "last_command_exit_value"), 1.3, is_like_specint=False,
             fits_watchpoint=True),
    Workload("python3", python, "`None`", ("-w", "_Py_NoneStruct"), 2.5, is_like_specint=False, fits_watchpoint=True),
    Workload("sqlite3", sqlite3, "the connection", blocks("sqlite3_open_v2", "820:1000"), 4, is_like_specint=False),
    Workload("Lua", lua, "the interpreter's state", blocks("luaL_newstate", "1200:2000"), is_like_specint=False),
    Workload("pigz", pigz, "the deflate states of its four threads", blocks("deflateInit2_", "5000:7000"),
             is_like_specint=False),
]
