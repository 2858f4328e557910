"""--kernel, in a private mount namespace so that the machine's own mounts stay as they are."""

import os
import shutil
import tempfile

from support import BUILD, ICHNAEA, TestCase, compile_subject, events, info, run, skip

MOUNT = "mount -t tracefs nodev /sys/kernel/tracing"
UNMOUNT = "{ umount -a -t tracefs,debugfs; ! grep -q 'tracefs\\|debugfs' /proc/self/mounts; }"


class Kernel(TestCase):
    def within(self, setup, *command, **options):
        prefix = ["unshare", "--mount", "sh", "-c", f'{setup} && exec "$@"', "sh"]
        if os.geteuid() != 0 or not shutil.which("unshare") or run([*prefix, "true"], status=None).returncode != 0:
            skip("cannot mount tracefs in a private namespace")
        return run([*prefix, *command], cwd=self.folder, **options)

    def test_events_of_the_traced_processes_alone(self):
        noise = f"{MOUNT} && {{ for i in 1 2 3 4 5 6 7 8 9; do sleep 0.01; done & }}"
        self.within(noise, ICHNAEA, "record", "--kernel", "sched:sched_process_exe*", "sh", "-c",
                    "/bin/true; /bin/sleep 0.1; exit 0")
        found = events(self.trace, "--kind", "kernel")
        self.assertEqual({event["name"] for event in found}, {"sched:sched_process_exec"})
        self.assertEqual([os.path.basename(event["fields"]["filename"]) for event in found], ["sh", "true", "sleep"])
        self.assertEqual([event["fields"]["pid"] for event in found], [event["pid"] for event in found])

    def test_from_a_store_to_the_device(self):
        device = BUILD.stat().st_dev
        if not os.path.exists(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}"):
            skip("the build folder is not directly on a block device")
        with tempfile.NamedTemporaryFile(dir=BUILD) as file:
            self.within(MOUNT, ICHNAEA, "record", "-w", "record", "--io", "--kernel", "block:block_rq_issue",
                        "--kernel", "block:block_bio_queue", compile_subject("durable.c"), file.name)
        story = " ".join(event.get("name", event["kind"]) for event in events(self.trace))
        # A busy device's requests are issued by a kernel thread, but each is queued by the process.
        self.assertRegex(story, r"openat (block:\S+ )*write read write (block:\S+ )*fsync block:block_bio_queue")

    def test_dropped_records_are_counted(self):
        calls = 400000
        self.within(MOUNT, ICHNAEA, "record", "--kernel", "raw_syscalls:sys_enter", compile_subject("durable.c"),
                    "file", calls)
        facts = info(self.trace)
        self.assertRegex(" ".join(facts["reasons"]), f"kernel dropped {facts['lost']} ")
        self.assertGreaterEqual(facts["lost"] + facts["kinds"]["kernel"], calls)

    def test_no_match_lists_what_exists(self):
        for pattern, phrase in [("sched:nothing", "sched_switch"), ("nothing:at_all", "sched, ")]:
            self.assertIn(phrase, self.within(MOUNT, ICHNAEA, "record", "--kernel", pattern, "true", status=125).stderr)

    def test_without_tracefs(self):
        self.assertIn(MOUNT, self.within(UNMOUNT, ICHNAEA, "record", "--kernel", "sched:*", "true", status=125).stderr)

    def test_without_privilege(self):
        self.folder.chmod(0o777)
        command = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", shutil.copy(ICHNAEA, self.folder)]
        result = self.within(MOUNT, *command, "record", "--kernel", "sched:*", "true", status=125)
        self.assertIn("privilege", result.stderr)
