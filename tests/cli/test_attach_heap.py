"""The heap of a process that was running before the recording."""

import signal

from support import events, functions, on_each_backend, value
from support.running import AttachTest


class OlderBlocks(AttachTest):
    def test_pointer_gets_their_sizes_and_ends_with_their_free(self):
        target = self.start_subject("holder.c")
        target.ask("small")
        recorder = self.attach(target.pid, "-w", "*held")
        for order in ("inner", "mapped", "free", "new", "small", "free"):
            target.ask(order)
        recorder.finish(signal.SIGINT)
        sizes = [event["size"] for event in events(self.trace, "--kind", "watch")]
        self.assertEqual(sizes, [1000, 8, (1 << 20) + 4096 - 16, 100, 1000])
        self.assertEqual([functions(event)[0] for event in events(self.trace, "--kind", "unwatch")], ["main"] * 5)
        self.assertEqual(events(self.trace, "--kind", "read,write"), [])
        self.assert_whole()
        target.ask("new")
        target.ask("free")
        target.finish()


@on_each_backend
class AmongThreads(AttachTest):
    def test_no_add_is_lost_from_the_trace_or_from_the_block(self):
        target = self.start_subject("crowd.c")
        for start in range(0, 1800, 600):
            recorder = self.attach(target.pid, "-w", "ledger->sum")
            self.assertEqual(target.ask("500"), f"{start + 500} done\n")
            recorder.finish(signal.SIGINT)
            self.assertEqual([value(event["new"]) for event in events(self.trace, "--kind", "update")],
                             list(range(start + 1, start + 501)))
            self.assert_whole()
            self.assertEqual(target.ask("100"), f"{start + 600} done\n")
        target.finish()
