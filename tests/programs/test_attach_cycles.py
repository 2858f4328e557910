"""A hundred attaches and detaches, on servers under load."""

import re
import signal

from programs.case import BackendTest
from programs.servers import Nginx, Redis, number_after
from support import info, needs_program, on_each_backend
from support.running import AttachTest, wait_until

CYCLES = 100
LONGEST_LOAD_SECONDS = 900


@on_each_backend
class Cycles(AttachTest, BackendTest):
    def cycle(self, pid, *specs):
        for _ in range(CYCLES):
            recorder = self.start_attaching(pid, *(word for spec in specs for word in ("-w", spec)))
            said = recorder.await_message("attached to process")
            wait_until(lambda: info(self.trace)["kinds"]["read"] > 0, "an access is recorded")
            said += recorder.finish(signal.SIGINT)
            self.assertEqual(len(re.findall(r"stopped for [\d.]+ ms", said)), 2, said)
            facts = info(self.trace)
            self.check_backend(facts)
            self.assertEqual(facts["reasons"], [])

    def test_redis(self):
        server = Redis(self.folder)
        with server.running():
            pid = int(number_after("process_id:", server.ask("info", "server")))
            load = self.start("timeout", LONGEST_LOAD_SECONDS, "redis-benchmark", "-s", server.socket, "-c", 4, "-l",
                              "-n", 20000, "--csv", "incr", "requests")
            self.cycle(pid, "server")
            self.assertIsNone(load.poll(), "a request failed")
            load.terminate()
            self.assertEqual(load.communicate()[1], b"")
            counters = server.ask("info", "everything")
            self.assertRegex(counters, r"cmdstat_incr:.*rejected_calls=0,failed_calls=0")
            self.assertGreater(int(server.ask("get", "requests")), CYCLES)

    @needs_program("wrk")
    def test_nginx_worker(self):
        server = Nginx(self.folder)
        log = self.folder / "server.log"
        settings = self.folder / "nginx.conf"
        settings.write_text(settings.read_text().replace("worker_processes 2", "worker_processes 1"))

        def workers():
            return [int(pid) for pid in re.findall(r"start worker process (\d+)", log.read_text())]

        with server.running():
            worker, = workers()
            load = self.start("wrk", "-t1", "-c8", f"-d{LONGEST_LOAD_SECONDS}", "--timeout", 10,
                              f"http://127.0.0.1:{server.port}/page.txt")
            self.cycle(worker, *server.GLOBALS)
            load.send_signal(signal.SIGINT)
            said = load.communicate()[0].decode()
            self.assertNotRegex(said, "Socket errors|Non-2xx")
            self.assertGreater(number_after("Requests/sec:", said), 0)
            self.assertEqual(workers(), [worker])
        self.assertNotRegex(log.read_text(), r"\[(alert|crit|emerg|error)\]")
