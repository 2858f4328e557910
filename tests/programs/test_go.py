"""A Go HTTP server under load, and a stripped Go program from Debian."""

import concurrent.futures
import http.client
import re
import shutil

from programs.case import ProgramTest
from programs.servers import GoServer
from support import ROOT, accesses, events, functions, needs_program, on_each_backend, run, value

CLIENTS, REQUESTS = 8, 500


@on_each_backend
class GoServerTest(ProgramTest):
    def test_updates_equal_the_requests_served(self):
        server = GoServer(self.folder)

        def client(_):
            """It makes a new connection, and so a new goroutine, for each 50 requests."""
            connection = http.client.HTTPConnection("127.0.0.1", server.port)
            answers = []
            for number in range(1, REQUESTS + 1):
                connection.request("GET", "/page.txt")
                answers.append(int(connection.getresponse().read()))
                if number % 50 == 0:
                    connection.close()
            return answers

        specs = [*server.GLOBALS, "net/http.DefaultServeMux"]
        with server.running(self.recorder(*specs)), concurrent.futures.ThreadPoolExecutor(CLIENTS) as pool:
            served = sorted(answer for answers in pool.map(client, range(CLIENTS)) for answer in answers)
        self.check_trace("a Go HTTP server", specs)
        updates = accesses(self.trace, "--object", "main.requests", "--kind", "update")
        self.assertEqual(served, list(range(1, CLIENTS * REQUESTS + 1)))
        self.assertEqual([value(event["new"]) for event in updates], served)
        self.assertEqual(len({event["goroutine"] for event in updates}), CLIENTS * REQUESTS // 50)
        self.assertTrue(all(functions(event)[0] == "main.page" and "net/http.(*conn).serve" in functions(event)
                            for event in updates))


@on_each_backend
class ShfmtTest(ProgramTest):
    @needs_program("shfmt")
    def test_formatting_scripts(self):
        sections = run(["readelf", "-SW", shutil.which("shfmt")]).stdout
        address, size = re.search(r" \.data +PROGBITS +(\w+) \w+ (\w+)", sections).groups()
        spec = f"{int(address, 16):#x}/{int(size, 16)}"
        command = ["shfmt", "-i", 2, ROOT / "tests" / "programs" / "subjects" / "exercise.sh", ROOT / ".ci" / "run"]
        self.assertEqual(run([*self.recorder(spec, options=["--io"]), *command]).stdout, run(command).stdout)
        self.check_trace("shfmt, all of its `.data`", [spec])
        self.assertTrue(all("goroutine" in event for event in events(self.trace)))
        printing = accesses(self.trace, "--function", "mvdan.cc/sh/v3/syntax.(*Printer).Print")
        self.assertTrue(printing)
        self.assertEqual({event["goroutine"] for event in printing}, {1})
        self.assertEqual([event for event in printing if "?" in functions(event)], [])
        self.assertTrue(any(frame.get("inlined") for event in printing for frame in event["stack"]))
        calls = events(self.trace, "--kind", "syscall", "--function", "main.formatPath")
        self.assertIn("main.main", functions(calls[0]))
