"""The heap of a process that was running before the recording."""

import signal

from support import events, functions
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
