"""CPython's own tests give the same outcomes natively and traced."""

import concurrent.futures
import json
import os
from pathlib import Path

from programs.case import ProgramTest
from support import on_each_backend, run, skip
from support.process import TIMEOUT

PYTHON = Path("/usr/bin/python3").resolve()
SUITE = Path(__file__).parent / "subjects" / "cpython_suite.py"
MODULES = ["signal", "socket", "subprocess", "faulthandler", "threading", "os", "ctypes", "mmap"]
WATCHED = "_Py_EllipsisObject"

# These would reach past the loopback interface, ask a name server, or rename the host.
NOT_RUN = ["*VSOCK*", "*CAN*Test", "ISOTPTest", "J1939Test", "*RDS*Test", "TIPC*", "*QIPCRTR*", "*Bluetooth*",
           "testHostnameRes", "test_host_resolution*", "testGetaddrinfo", "test_getfqdn*", "test_idna", "testSockName",
           "test_sethostname"]


def private_network():
    """A prefix that leaves a command only a loopback interface of its own."""
    prefix = ["unshare", "-n" if os.geteuid() == 0 else "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if run([*prefix, "true"], status=None).returncode != 0:
        skip("no network namespaces")
    return prefix


def outcomes(module, folder, wrapper):
    folder.mkdir()
    folder.chmod(0o755)
    output = folder / "outcomes.json"
    run([*(private_network() if module == "socket" else []), *wrapper, PYTHON, "-B", SUITE, f"test_{module}", output,
         *NOT_RUN], cwd=folder, timeout=5 * TIMEOUT)
    return json.loads(output.read_text())


def define_case(module):
    def test(self):
        if not Path(f"/usr/lib/{PYTHON.name}/test/test_signal.py").exists():
            skip(f"lib{PYTHON.name}-testsuite is not installed")
        self.folder.chmod(0o755)
        with concurrent.futures.ThreadPoolExecutor() as pool:  # they mostly sleep
            native, traced = pool.map(outcomes, [module] * 2, [self.folder / "native", self.folder / "traced"],
                                      [[], self.recorder(WATCHED)])
        self.assertEqual(native.keys(), traced.keys())
        self.assertGreater([outcome for outcome, _ in native.values()].count("passed"), len(native) / 3)
        differing = [f"{name}: {native[name][0]} natively, but {outcome}\n{detail}"
                     for name, (outcome, detail) in traced.items()
                     if outcome not in ("passed", native[name][0])]
        self.assertFalse(differing, "\n".join(differing))
        self.check_trace(f"CPython `test_{module}`", [WATCHED])

    return on_each_backend(type(module, (ProgramTest,), {"test_outcomes_are_native": test, "__module__": __name__}))


globals().update({f"case_{module}": define_case(module) for module in MODULES})
