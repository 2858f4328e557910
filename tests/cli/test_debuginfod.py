"""Debug info from a debuginfod server, which here is a small one on the loopback interface."""

import http.server
import os
import re
import shutil
import socket
import subprocess
import threading
from pathlib import Path

from support import ICHNAEA, SUBJECTS, TestCase, accesses, compile_subject, info, needs_program, run, value


def build_id(path):
    return re.search(r"Build ID: (\w+)", run(["readelf", "-n", path]).stdout)[1]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        wanted = self.path.split("/")[2]
        self.server.asked.append(wanted)
        if wanted in self.server.stalled:
            self.server.release.wait()
            return
        body = self.server.files.get(wanted)
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *arguments):
        pass


class Debuginfod(TestCase):
    def setUp(self):
        super().setUp()
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.files, self.server.asked, self.server.stalled = {}, [], set()
        self.server.release = threading.Event()
        threading.Thread(target=self.server.serve_forever, kwargs={"poll_interval": 0.02}).start()
        for step in (self.server.server_close, self.server.shutdown, self.server.release.set):
            self.addCleanup(step)
        self.environment = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{self.server.server_port}", "no_proxy": "*",
                            "DEBUGINFOD_CACHE_PATH": str(self.folder / "cache")}

    def ichnaea(self, *arguments, **options):
        return super().ichnaea(*arguments, **{"env": self.environment, **options})

    def publish(self, built):
        """Gives the server the file, and returns a stripped copy."""
        stripped = self.folder / built.name
        self.server.files[build_id(built)] = built.read_bytes()
        run(["strip", "-o", stripped, built])
        return stripped

    def named(self):
        return compile_subject("named.c", SUBJECTS / "named_other.c")

    def plugin(self):
        return compile_subject("named_plugin.c", "-shared", "-fPIC", name="libplugin.so")

    def assert_timeout_was_set(self):
        store, = (event for event in accesses(self.trace) if event["kind"] == "write")
        self.assertEqual((store["decoded"][0]["new"], store["stack"][0]["file"]), (30, "named.c"))

    def test_a_stripped_program_and_no_library_is_fetched(self):
        program = self.publish(self.named())
        self.record("-w", "config.timeout", program)
        self.assert_timeout_was_set()
        self.assertEqual(self.server.asked, [build_id(program)])

    def test_symbols(self):
        program = self.publish(self.named())
        self.assertIn("struct settings", self.ichnaea("symbols", program, "config").stdout)
        self.assertIn("set DEBUGINFOD_URLS", self.ichnaea("symbols", program, "config", env={}).stderr)

    def test_sealing_fetches_what_no_spec_needed(self):
        program = self.publish(compile_subject("numbers.c", "-O0", "-lm"))
        self.record(program, "hello")
        self.assertRegex(self.ichnaea("log", env={}).stdout, r"hello.*main numbers\.c:\d+")

    @needs_program("dwz")
    def test_the_file_that_dwz_made(self):
        (self.folder / "build").mkdir()
        first, second, shared = (self.folder / "build" / name for name in ("named", "twin", "shared"))
        shutil.copy(self.named(), first)
        shutil.copy(self.named(), second)
        run(["dwz", "-m", shared, first, second])
        self.server.files[build_id(shared)] = shared.read_bytes()
        program = self.publish(first)
        shutil.rmtree(self.folder / "build")
        self.record("-w", "config.timeout", program)
        self.assert_timeout_was_set()

    def test_a_library_loaded_later(self):
        self.record("-w", "plugin_state.users", self.named(), self.publish(self.plugin()))
        self.assertEqual([value(event["new"]) for event in accesses(self.trace) if "new" in event], [51])

    def test_the_program_is_not_held_for_a_library_that_nobody_named(self):
        plugin = self.publish(self.plugin())
        self.server.stalled.add(build_id(plugin))
        said = self.record("-w", "config.timeout", self.named(), plugin).stderr
        self.assertIn("the debug info of libplugin.so was not fetched", said)
        self.assertTrue(info(self.trace)["complete"])
        self.server.stalled.clear()
        self.record("-w", "libplugin.so:plugin_state.users", self.named(), plugin)

    def test_a_server_that_lacks_the_file(self):
        program = self.publish(self.named())
        self.server.files.clear()
        self.assertIn("no debuginfod server had it", self.record("-w", "config", program, status=125).stderr)

    def test_a_server_that_gives_another_file(self):
        program = self.publish(self.named())
        self.server.files[build_id(program)] = self.plugin().read_bytes()
        self.assertIn("is not its debug info", self.record("-w", "config", program, status=125).stderr)

    def test_a_server_that_does_not_answer(self):
        program = self.publish(self.named())
        self.server.stalled.add(build_id(program))
        self.environment["DEBUGINFOD_TIMEOUT"] = "1"
        self.assertEqual(self.record("-w", "config", program, status=125).stderr.count("did not answer in time"), 1)

    def test_a_download_keeps_its_descriptors_from_programs_that_start_meanwhile(self):
        program = self.publish(self.named())
        self.server.stalled.add(build_id(program))
        recorder = subprocess.Popen([ICHNAEA, "record", "-w", "config", program], cwd=self.folder,
                                    env={**os.environ, **self.environment}, stderr=subprocess.PIPE, text=True)
        self.addCleanup(recorder.communicate)
        self.addCleanup(recorder.kill)
        next(line for line in recorder.stderr if "fetching the debug info" in line)
        descriptors = [path for path in Path(f"/proc/{recorder.pid}/fdinfo").iterdir() if int(path.name) > 2]
        flags = {path.name: int(re.search(r"flags:\s+(\d+)", path.read_text())[1], 8) for path in descriptors}
        self.assertEqual([number for number in flags if not flags[number] & os.O_CLOEXEC], [])

    def test_a_dead_server(self):
        with socket.socket() as unserved:
            unserved.bind(("127.0.0.1", 0))
            self.environment["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{unserved.getsockname()[1]}"
            said = self.record("-w", "config", self.publish(self.named()), status=125).stderr
        self.assertRegex(said, "cannot fetch the debug info of named from debuginfod at .*: Connection refused")

    def test_the_library_is_not_loaded_at_the_start(self):
        self.assertNotRegex(run(["ldd", ICHNAEA]).stdout, "debuginfod|curl")
