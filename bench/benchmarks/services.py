"""Programs that are judged by their throughput, and attaching to one that is running."""

import json
import shutil
import subprocess
import tempfile
import time
import unittest
from functools import partial
from pathlib import Path
from typing import Callable, NamedTuple, Union

from programs.servers import GoServer, Nginx, PostgreSQL, number_after
from support import ROOT, ichnaea, run, skip

from .figures import backend_table
from .peers import need
from .session import Numbers, Results, Session, subject

FUZZING_SETTINGS = {name: "1" for name in ("AFL_SKIP_CPUFREQ", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES",
                                           "AFL_NO_AFFINITY", "AFL_NO_UI")}
Load = Callable[[list[object]], float]  # runs the program under a wrapper, and gives its rate


class Service(NamedTuple):
    """`prepare` sets the program up in a folder, once for all rounds. It is told whether the run is a quick one."""
    label: str
    prepare: Callable[[Path, bool], Load]
    specs: list[str]
    target: float


def postgresql(folder: Path, quick: bool) -> Load:
    server = PostgreSQL(folder)
    server.initialise()
    with server.running():
        server.client("pgbench", "-i", "-q", "-s", 2)

    def load(wrapper: list[object]) -> float:
        with server.running(wrapper):
            said = server.client("pgbench", "-n", "-c", 8, "-t", 200 if quick else 600)
        return number_after("tps =", said)

    return load


def web(kind: Union[type[Nginx], type[GoServer]], folder: Path, quick: bool) -> Load:
    need("wrk")
    server = kind(folder)

    def load(wrapper: list[object]) -> float:
        with server.running(wrapper):
            said = server.load(1 if quick else 2)
        assert "errors" not in said and "Non-2xx" not in said, said
        return number_after("Requests/sec:", said)

    return load


def afl(folder: Path, quick: bool) -> Load:
    run([need("afl-clang-fast"), "-g", "-O0", ROOT / "examples" / "fuzz_target.c", "-o", folder / "target"])
    (folder / "seeds").mkdir()
    (folder / "seeds" / "first").write_text("Sm1Gm.A+1X!u")

    def load(wrapper: list[object]) -> float:
        shutil.rmtree(folder / "findings", ignore_errors=True)
        run([*wrapper, "afl-fuzz", "-D", "-s", 1, "-E", 2000 if quick else 5000, "-i", "seeds", "-o", "findings", "--",
             "./target"], cwd=folder, env=FUZZING_SETTINGS, timeout=600)
        return number_after("execs_per_sec +:", (folder / "findings" / "default" / "fuzzer_stats").read_text())

    return load


SERVERS = {"PostgreSQL": Service("PostgreSQL: transactions", postgresql, PostgreSQL.GLOBALS, 1.4),
           "nginx": Service("nginx: requests", partial(web, Nginx), Nginx.GLOBALS, 1.15),
           "Go": Service("Go's net/http: requests", partial(web, GoServer), GoServer.GLOBALS, 1.25)}


def measure_service(session: Session, service: Service) -> dict[str, Results]:
    def traced(on: Session) -> Numbers:
        rate = load(on.recorder(*(word for spec in service.specs for word in ("-w", spec))))
        rows = json.loads(ichnaea("report", "--json", "-i", on.trace).stdout)["rows"]
        sites = {row.get("line") or row.get("offset") for row in rows}
        return {"rate": rate, "events": on.facts()["events"], "sites": len(sites)}

    with tempfile.TemporaryDirectory(prefix="ichnaea-bench-") as folder:
        load = service.prepare(Path(folder), session.quick)
        return session.on_each_backend({f"native {service.label}": lambda: {"rate": load([])}},
                                       lambda on: {service.label: partial(traced, on)})


def compare(session: Session, services: list[Service]) -> str:
    found: dict[str, Results] = {backend: {} for backend in session.backends}
    measured = []
    for service in services:
        try:
            for backend, results in measure_service(session, service).items():
                found[backend].update(results)
            measured.append(service)
        except (unittest.SkipTest, AssertionError) as problem:
            session.report(service.label, problem)
    if not measured:
        skip("it has no program to run")

    def row(results: Results, service: Service) -> list[str]:
        native, traced = results[f"native {service.label}"], results[service.label]
        ratio = native["rate"] / traced["rate"]
        return [service.label, native["rate"].text(), traced["rate"].text(), traced["events"].count(),
                traced["sites"].count(), ratio.text("×"), ratio.at_most(service.target, "×")]

    return backend_table(["load", "a second, native", "a second, traced", "events", "sites", "slowdown", "target"],
                         found, lambda results: [row(results, service) for service in measured])


def servers(session: Session) -> str:
    return compare(session, [service for name, service in SERVERS.items() if session.wants(name)])


def fuzzing(session: Session) -> str:
    return compare(session, [Service("AFL++: executions", afl, ["device"], 1.5)])


def attach(session: Session) -> str:
    def longest_stop(on: Session, attached: bool) -> Numbers:
        program = subject("heartbeat")
        with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
            assert child.stdout and child.stdout.readline() == "ready\n"
            if attached:
                run(on.recorder("-w", "beats", "-p", child.pid, "--duration", 0.3)[:-1])
                assert on.facts()["accesses"] > 0, "nothing was recorded"
            else:
                time.sleep(0.3)
            return {"ms": number_after("longest_ns=", child.communicate()[0]) / 1e6}

    def rows(results: Results) -> list[list[str]]:
        gap = results["attached"]["ms"]
        return [["through an attach and a detach", gap.text(), gap.at_most(50, " ms")]]

    found = session.on_each_backend({"alone": partial(longest_stop, session, False)},
                                    lambda on: {"attached": partial(longest_stop, on, True)}, 2 * session.rounds)
    return backend_table(["longest gap in a heartbeat of 1 ms, in a process with 8 threads", "ms", "target"], found,
                         rows, [["left alone", found[session.backend]["alone"]["ms"].text(), ""]])
