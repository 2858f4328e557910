"""Programs that are judged by their throughput, and attaching to one that is running."""

import json
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Callable

from programs.servers import Nginx, PostgreSQL, number_after
from support import ROOT, ichnaea, run

from .figures import table
from .peers import need
from .session import Numbers, Session, subject

FUZZING_SETTINGS = {name: "1" for name in ("AFL_SKIP_CPUFREQ", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES",
                                           "AFL_NO_AFFINITY", "AFL_NO_UI")}


def watching(specs: list[str]) -> list[str]:
    return [word for spec in specs for word in ("-w", spec)]


def load_postgresql(folder: Path, wrapper: list[object], length: int) -> float:
    server = PostgreSQL(folder)
    server.initialise()
    with server.running():
        server.client("pgbench", "-i", "-q", "-s", 2)
    with server.running(wrapper):
        said = server.client("pgbench", "-n", "-c", 8, "-t", 200 * length)
    return number_after("tps =", said)


def load_nginx(folder: Path, wrapper: list[object], length: int) -> float:
    need("wrk")
    server = Nginx(folder)
    with server.running(wrapper):
        said = server.load(length)
    assert "errors" not in said and "Non-2xx" not in said, said
    return number_after("Requests/sec:", said)


def fuzz(folder: Path, wrapper: list[object], _: int) -> float:
    run([need("afl-clang-fast"), "-g", "-O0", ROOT / "examples" / "fuzz_target.c", "-o", folder / "target"])
    (folder / "seeds").mkdir()
    (folder / "seeds" / "first").write_text("Sm1Gm.A+1X!u")
    run([*wrapper, "afl-fuzz", "-D", "-s", 1, "-E", 5000, "-i", "seeds", "-o", "findings", "--", "./target"],
        cwd=folder, env=FUZZING_SETTINGS, timeout=600)
    return number_after("execs_per_sec +:", (folder / "findings" / "default" / "fuzzer_stats").read_text())


def compare(session: Session, name: str, load: Callable[[Path, list[object], int], float], specs: list[str],
            target: float) -> list[str]:
    def measure(traced: bool) -> Numbers:
        with tempfile.TemporaryDirectory(prefix="ichnaea-bench-") as folder:
            rate = load(Path(folder), session.recorder(*watching(specs)) if traced else [], 1 if session.quick else 3)
        if not traced:
            return {"rate": rate}
        rows = json.loads(ichnaea("report", "--json", "-i", session.trace).stdout)["rows"]
        sites = {row.get("line") or row.get("offset") for row in rows}
        return {"rate": rate, "events": session.facts()["events"], "sites": len(sites)}

    found = session.interleave({(name, traced): partial(measure, traced) for traced in (False, True)})
    native, traced = found[name, False], found[name, True]
    ratio = native["rate"] / traced["rate"]
    return [name, native["rate"].text(), traced["rate"].text(), traced["events"].count(), traced["sites"].count(),
            ratio.text("×"), ratio.at_most(target, "×")]


HEADING = ["load", "a second, native", "a second, traced", "events", "sites", "slowdown", "target"]


def servers(session: Session) -> str:
    return table(HEADING, [compare(session, "PostgreSQL: transactions", load_postgresql, PostgreSQL.GLOBALS, 1.25),
                           compare(session, "nginx: requests", load_nginx, Nginx.GLOBALS, 1.25)])


def fuzzing(session: Session) -> str:
    return table(HEADING, [compare(session, "AFL++: executions", fuzz, ["device"], 1.3)])


def attach(session: Session) -> str:
    def longest_stop(attached: bool) -> Numbers:
        program = subject("heartbeat")
        with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
            assert child.stdout and child.stdout.readline() == "ready\n"
            if attached:
                run(session.recorder("-w", "beats", "-p", child.pid, "--duration", 0.3)[:-1])
                assert session.facts()["accesses"] > 0, "nothing was recorded"
            else:
                time.sleep(0.3)
            return {"ms": number_after("longest_ns=", child.communicate()[0]) / 1e6}

    found = session.interleave({attached: partial(longest_stop, attached) for attached in (False, True)},
                               3 * session.rounds)
    return table(["longest gap in a heartbeat of 1 ms, in a process with 8 threads", "ms", "target"], [
        ["left alone", found[False]["ms"].text(), ""],
        ["through an attach and a detach", found[True]["ms"].text(), found[True]["ms"].at_most(50, " ms")]])
