"""What record -p refuses, and that the process is none the worse for it."""

import os
import shutil
import signal
from pathlib import Path

from support import ICHNAEA, RUNTIME, compile_subject, info, needs_program, run, skip
from support.running import AttachTest, LiveTest, read_line, status_of, wait_until
from support.subjects import marked_as_packed

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


class Refusals(AttachTest):
    def start_awkward(self, state, program=None, **options):
        target = self.start(program or compile_subject("awkward.c"), state, **options)
        if not read_line(target.stdout).startswith("ready"):
            skip(f"this machine does not let a process enter the state '{state}'")
        return target

    def refuse(self, pid, cause, *options, command=ICHNAEA, **how):
        said = run([command, "record", "-p", pid, "-w", "counter", "-o", "refused.trace", *options], status=125,
                   cwd=self.folder, **how).stderr
        self.assertRegex(said, cause)
        self.assertEqual(list(self.folder.glob("refused*")), [])

    def refuse_unharmed(self, target, cause, *options, **how):
        keys = ("SigBlk", "SigIgn", "SigCgt", "TracerPid")
        before = [status_of(target.pid, key) for key in keys]
        self.refuse(target.pid, cause, *options, **how)
        target.ask("done")
        self.assertEqual([status_of(target.pid, key) for key in keys], before)

    def copy_for_nobody(self, *files):
        if os.geteuid() != 0:
            skip("only root can act as two users")
        self.folder.chmod(0o777)
        return [shutil.copy(file, self.folder) for file in files]

    def test_command_lines(self):
        for words, cause in [(["-p", "x"], "process ids, not 'x'"), (["-p", "0"], "process ids, such as"),
                             (["-p", "-1"], "process ids, such as"), (["-p", "7,8x"], "not '8x'"),
                             (["-p", ""], "no process id"), (["-p", "-w", "counter"], "no process id"),
                             (["--duration", "1", "true"], "needs -p"), (["--duration", "0"], "number of seconds"),
                             (["--duration", "nan"], "number of seconds"), (["--duration", "5x"], "seconds")]:
            self.assertIn(cause, self.record(*words, status=125).stderr)
        target = self.start_awkward("plain")
        self.refuse_unharmed(target, "cannot be run too", "true")

    def test_no_such_process(self):
        self.refuse(int(Path("/proc/sys/kernel/pid_max").read_text()) + 1, "there is no process")

    def test_process_that_has_exited(self):
        target = self.start("true")
        wait_until(lambda: status_of(target.pid, "State")[0] == "Z", "it has exited")
        self.refuse(target.pid, "has exited")

    def test_process_that_exits_midway(self):
        # Its only thread stays in malloc, so the recorder keeps looking.
        stuck = self.start(compile_subject("stuck_in_malloc.c", "-rdynamic", "-fno-builtin")).await_ready()
        switches = int(status_of(stuck.pid, "voluntary_ctxt_switches"))
        recorder = self.start(ICHNAEA, "record", "-p", stuck.pid, "-w", "counter")
        wait_until(lambda: int(status_of(stuck.pid, "voluntary_ctxt_switches")) > switches + 20, "it is examined")
        stuck.stdin.close()
        self.assertIn("exited while it was being attached", recorder.finish(status=125))
        self.assertEqual((stuck.wait(), self.trace.exists()), (0, False))

    def test_another_users_process(self):
        command, _ = self.copy_for_nobody(ICHNAEA, RUNTIME)
        self.refuse_unharmed(self.start_awkward("plain"), "no permission.*belongs to user 0", command=command, **NOBODY)

    def test_process_that_is_not_dumpable(self):
        command, _, program = self.copy_for_nobody(ICHNAEA, RUNTIME, compile_subject("awkward.c"))
        target = self.start_awkward("undumpable", program, **NOBODY)
        self.refuse_unharmed(target, "no permission.*(not dumpable|ptrace_scope)", command=command, **NOBODY)

    @needs_program("gdb")
    def test_process_under_a_debugger(self):
        target = self.start_awkward("plain")
        debugger = self.start("gdb", "-nx", "-q", "-iex", "set debuginfod enabled off", "-p", target.pid)
        wait_until(lambda: status_of(target.pid, "TracerPid") != "0", "gdb has attached")
        self.refuse(target.pid, rf"already traced by process {debugger.pid} \(gdb\)")
        debugger.finish()
        target.ask("done")

    def test_process_that_is_being_recorded(self):
        target = self.start_awkward("plain")
        recorder = self.attach(target.pid, "-w", "counter")
        self.refuse_unharmed(target, f"already traced.*{recorder.pid}")
        # It writes only after it has answered, so the next answer shows that it has.
        target.ask("done")
        recorder.finish(signal.SIGINT)
        self.assertIn(2, self.written())
        launched = self.start_recorded("obedient.c", "-w", "counter")
        self.refuse(launched.subject_pid, f"already traced.*{launched.pid}")
        launched.ask("count 1")

    def test_packed_program(self):
        packed = marked_as_packed(compile_subject("awkward.c", "-static"), self.folder)
        self.refuse_unharmed(self.start_awkward("plain", packed), "packed with UPX")

    def test_stopped_process(self):
        target = self.start_awkward("plain")
        target.send_signal(signal.SIGSTOP)
        wait_until(lambda: status_of(target.pid, "State")[0] == "T", "it has stopped")
        self.refuse(target.pid, "is stopped")
        self.assertEqual(status_of(target.pid, "State")[0], "T")

    def test_mount_namespace_out_of_reach(self):
        self.refuse_unharmed(self.start_awkward("namespace"), "another mount namespace.*; bind-mount the file")

    def test_another_user_in_another_network_namespace(self):
        command, _ = self.copy_for_nobody(ICHNAEA, RUNTIME)
        target = self.start_awkward("network")
        self.refuse_unharmed(target, f"another network namespace.*nsenter -n -t {target.pid}`", command=command)

    @needs_program("unshare")
    def test_another_pid_namespace(self):
        parent = self.start("unshare", "--pid", "--kill-child", compile_subject("awkward.c"), "plain")
        if not read_line(parent.stdout).startswith("ready"):
            skip("this machine does not allow a new PID namespace")
        pid = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().strip()
        self.refuse(pid, f"where its id is 1.*nsenter -a -t {pid} ichnaea record -p 1 ")

    def test_member_that_does_not_exist(self):
        self.refuse_unharmed(self.start_awkward("plain"), "counter.nothing", "-w", "counter.nothing")

    def test_no_descriptor_to_load_the_runtime(self):
        self.refuse_unharmed(self.start_awkward("no-descriptors"), "cannot load the runtime.*libichnaea")

    def test_no_room_for_the_trace(self):
        target = self.start_awkward("little-space")
        self.refuse_unharmed(target, "cannot open or map the trace.*--max-size")
        self.record("-p", target.pid, "-w", "counter", "--max-size", "16M", "--duration", "0.01")

    def test_process_that_needs_what_the_runtime_does(self):
        for state, cause in [("gs", "GS register"), ("strict", "strict seccomp"), ("filter", "seccomp filter")]:
            self.refuse_unharmed(self.start_awkward(state), cause)

    def test_harmless_seccomp_filter_is_no_obstacle(self):
        if os.geteuid() != 0 or status_of(os.getpid(), "Seccomp") != "0":
            skip("filters cannot be read here")
        self.record("-p", self.start_awkward("mild-filter").pid, "-w", "counter", "--duration", "0.01")


class SteppingAside(LiveTest):
    def test_program_that_needs_what_the_runtime_does_goes_on_untraced(self):
        program = compile_subject("awkward.c")
        for state, cause in [("gs", "GS register"), ("dispatch", "syscall user dispatch"), ("strict", "strict mode")]:
            if not run([program, state]).stdout.startswith("ready"):
                skip(f"this machine does not let a process enter the state '{state}'")
            result = self.record("-w", "counter", "--", program, state, input="echo\n")
            self.assertRegex(result.stdout, r"^ready \d+\necho\n$")
            self.assertEqual(self.written(), [1])
            self.assertFalse(info(self.trace)["complete"])
            self.assertRegex(" ".join(info(self.trace)["reasons"]), f"Recording stopped.*{cause}")
