"""Real servers, each in a folder of its own and reachable only from this machine."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path
from typing import Callable, Iterator, Optional, Sequence

from support import BUILD, ROOT, compile_subject, run, skip
from support.process import TIMEOUT

UNPACKED = BUILD / "servers"
Words = Sequence[object]


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, f"waited {TIMEOUT:g} s for {what}"
        time.sleep(0.05)


@contextlib.contextmanager
def background(command: Words, folder: Path, ready: Callable[[], object]) -> Iterator[int]:
    """Yields the server's pid. The body must stop the server, which must then exit with status 0."""
    log = folder / "server.log"
    with open(log, "w") as output:
        child = subprocess.Popen([str(word) for word in command], cwd=folder, stdin=subprocess.DEVNULL, stdout=output,
                                 stderr=output, start_new_session=True)
    try:
        wait_until(lambda: child.poll() is not None or ready(), "the server to start")
        assert child.poll() is None, "the server ended at once"
        yield child.pid
        assert child.wait(2 * TIMEOUT) == 0, f"the server's exit status was {child.returncode}"
    except Exception as error:
        raise AssertionError(f"{error}\nthe server said: {log.read_text(errors='replace')[-4000:]}") from error
    finally:
        if child.poll() is None:
            child.terminate()  # `record` hands this on to daemons, which have left the group
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(10)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()


def unpacked(pattern: str) -> Path:
    for path in UNPACKED.glob(pattern):
        return path
    skip(f"the servers are not unpacked: run tests/programs/unpack-servers {UNPACKED}")


def number_after(label: str, text: str) -> float:
    found = re.search(rf"{label}\s*([\d.]+)", text)
    assert found, f"no '{label}' in: {text}"
    return float(found[1])


class PostgreSQL:
    GLOBALS = ["MyProc", "ProcGlobal", "XactLastRecEnd", "debug_query_string", "pgBufferUsage"]

    def __init__(self, folder: Path) -> None:
        """It refuses to run as root. `nobody` may be unable to reach the checkout, and so gets a copy."""
        tools = unpacked("usr/lib/postgresql/*/bin").relative_to(UNPACKED)
        self.folder = folder
        self.home = folder / "postgresql"
        self.data = self.home / "data"
        self.tools = self.home / tools
        self.as_owner = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []
        shutil.copytree(UNPACKED, self.home, symlinks=True)
        if self.as_owner:
            folder.chmod(0o755)
            os.chown(self.home, 65534, 65534)

    def initialise(self, wrapper: Words = ()) -> None:
        run([*wrapper, *self.as_owner, self.tools / "initdb", "-D", self.data, "-U", "tester", "-A", "trust",
             "--no-sync", "--no-locale"], cwd=self.folder, timeout=3 * TIMEOUT)
        with open(self.data / "postgresql.conf", "a") as settings:
            settings.write(f"listen_addresses = ''\nunix_socket_directories = '{self.home}'\nfsync = off\njit = off\n")

    def client(self, tool: str, *arguments: object) -> str:
        return run([self.tools / tool, "-h", self.home, "-U", "tester", *arguments], timeout=3 * TIMEOUT,
                   env={"PGDATABASE": "postgres", "PGPORT": "5432"}).stdout

    def query(self, sql: str) -> str:
        return self.client("psql", "-XAt", "-c", sql).strip()

    @contextlib.contextmanager
    def running(self, wrapper: Words = ()) -> Iterator[None]:
        """pg_ctl leaves a daemon. Its shell waits, so that a native run also lasts as long as the server."""
        control = [*self.as_owner, self.tools / "pg_ctl", "-D", self.data]
        lock = self.data / "postmaster.pid"
        script = f'"$@" -w start && while [ -e "{lock}" ]; do sleep 0.5; done'

        def ready() -> bool:
            return run([self.tools / "pg_isready", "-h", self.home, "-p", 5432], status=None).returncode == 0

        try:
            with background([*wrapper, "env", "PGPORT=5432", "sh", "-c", script, "sh", *control], self.folder, ready):
                yield
                run([*control, "-m", "fast", "stop"], cwd=self.folder)
        finally:
            if lock.exists():
                run([*control, "-m", "immediate", "stop"], cwd=self.folder, status=None)


class WebServer:
    """It has a free port of loopback, and serves /page.txt."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def get(self, path: str) -> str:
        """The body, or nothing while the server is down."""
        with contextlib.suppress(ConnectionRefusedError):
            with socket.create_connection(("127.0.0.1", self.port), TIMEOUT) as connection:
                connection.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
                return connection.makefile(newline="").read().partition("\r\n\r\n")[2]
        return ""

    def load(self, seconds: int, *options: object) -> str:
        return run(["wrk", "-t1", "-c8", f"-d{seconds}", "--timeout", 30, *options,
                    f"http://127.0.0.1:{self.port}/page.txt"]).stdout


class GoServer(WebServer):
    GLOBALS = ["main.requests"]

    @contextlib.contextmanager
    def running(self, wrapper: Words = ()) -> Iterator[None]:
        program = compile_subject(ROOT / "tests" / "programs" / "subjects" / "server.go")
        with background([*wrapper, program, self.port], self.folder, lambda: self.get("/missing")):
            yield
            self.get("/quit")


class Nginx(WebServer):
    GLOBALS = ["ngx_http_core_module", "ngx_cycle"]

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.command = [unpacked("usr/sbin/nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        folder.chmod(0o755)  # root's workers change to `nobody`
        (folder / "page.txt").write_text("".join(f"line {number}\n" for number in range(100)))
        (folder / "page.txt").chmod(0o644)
        self.configure("first")

    def configure(self, edition: str) -> None:
        paths = "".join(f"{name}_temp_path temp; " for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self.folder / "nginx.conf").write_text(f"""
            daemon off; worker_processes 2; pid nginx.pid; error_log stderr notice;
            events {{}}
            http {{
                access_log off; {paths}
                server {{
                    listen 127.0.0.1:{self.port}; root .;
                    location /edition {{ return 200 {edition}; }}
                }}
            }}""")

    def tell(self, order: str) -> None:
        run([*self.command, "-s", order])

    @contextlib.contextmanager
    def running(self, wrapper: Words = ()) -> Iterator[None]:
        with background([*wrapper, *self.command], self.folder, lambda: self.get("/edition")):
            yield
            self.tell("quit")


class Redis:
    def __init__(self, folder: Path) -> None:
        """redis-tools has the server, which goes by the name that it is called by, and no service."""
        self.folder = folder
        self.socket = folder / "redis.sock"
        self.program = folder / "redis-server"
        self.program.symlink_to(shutil.which("redis-check-rdb") or skip("redis-tools is not installed"))

    def ask(self, *words: object) -> str:
        return run(["redis-cli", "-s", self.socket, *words], status=None).stdout.strip()

    @contextlib.contextmanager
    def running(self, wrapper: Words = (), more: Words = ()) -> Iterator[None]:
        options = ["--port", 0, "--unixsocket", self.socket, "--save", "", "--enable-debug-command", "yes", *more]
        with background([*wrapper, self.program, *options], self.folder, lambda: self.ask("ping") == "PONG"):
            yield
            self.ask("shutdown", "nosave")


class Memcached:
    THREADS = 4
    HASH_POWER = 13
    TABLE_BYTES = 8 << HASH_POWER

    def __init__(self, folder: Path, program: Optional[Path] = None) -> None:
        """It refuses to run as root unless it is told to."""
        self.folder = folder
        self.socket = folder / "memcached.sock"
        self.command = [program or unpacked("usr/bin/memcached"), "-s", self.socket, "-t", self.THREADS,
                        "--enable-shutdown", "-o", f"hashpower={self.HASH_POWER}",
                        *(["-u", "root"] if os.geteuid() == 0 else [])]

    def ask(self, *lines: str) -> str:
        """The answers on one connection, or nothing while the server is down. They must fit the socket's buffer."""
        with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(TIMEOUT)
                connection.connect(str(self.socket))
                connection.sendall("".join(f"{line}\r\n" for line in [*lines, "quit"]).encode())
                return connection.makefile().read()
        return ""

    @contextlib.contextmanager
    def running(self, wrapper: Words = ()) -> Iterator[None]:
        with background([*wrapper, *self.command], self.folder, lambda: self.ask("version")):
            yield
            self.ask("shutdown")


class ClickHouse:
    """Its one listener is the native protocol's, on a free port of loopback: without a port, HTTP and the others are
    off. The folder `commands` has a `clickhouse-client` that connects to it."""

    def __init__(self, folder: Path) -> None:
        root = UNPACKED.with_name(f"{UNPACKED.name}-clickhouse")
        if not root.exists():
            skip("there is no ClickHouse: `make test-programs` fetches it if apt has it")
        self.folder = folder
        self.commands = folder / "commands"
        self.commands.mkdir(parents=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        with_libraries = ["env", f"LD_LIBRARY_PATH={root}/usr/lib/x86_64-linux-gnu:{root}/usr/lib"]
        self.server = [*with_libraries, root / "usr/sbin/clickhouse-server", f"--config-file={folder}/config.xml"]
        client = [*with_libraries, f"{root}/usr/bin/clickhouse-client", "--host=127.0.0.1", f"--port={self.port}"]
        self.client = self.commands / "clickhouse-client"
        self.client.write_text(f'#!/bin/sh\nexec {shlex.join(client)} "$@"\n')
        self.client.chmod(0o755)
        (folder / "config.xml").write_text(f"""<yandex>
            <listen_host>127.0.0.1</listen_host> <tcp_port>{self.port}</tcp_port>
            <path>./data/</path> <mark_cache_size>16777216</mark_cache_size> <timezone>UTC</timezone>
            <logger><level>warning</level> <console>1</console></logger>
            <profiles><default><max_threads>2</max_threads></default></profiles> <quotas><default/></quotas>
            <users><default>
                <password/> <networks><ip>127.0.0.1</ip></networks> <profile>default</profile> <quota>default</quota>
            </default></users>
        </yandex>""")

    def query(self, sql: str) -> list[list[str]]:
        return [line.split("\t") for line in run([self.client, "--query", sql]).stdout.splitlines()]

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        def ready() -> bool:
            return run([self.client, "--query", "SELECT 1"], status=None).returncode == 0

        with background(self.server, self.folder, ready) as pid:
            sockets = run(["ss", "--listening", "--tcp", "--udp", "--numeric", "--processes"]).stdout.splitlines()
            listeners = [line.split()[4] for line in sockets if f"pid={pid}," in line]
            assert listeners == [f"127.0.0.1:{self.port}"], f"the server listens on {listeners}"
            yield
            os.kill(pid, signal.SIGTERM)
