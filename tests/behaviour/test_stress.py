"""Threads use an object in every way while others disturb them. ICHNAEA_SEED chooses one seed."""

import os

from driver import PATCHED, UNPATCHED, Behaviour
from support import TestCase, on_each_backend

SEEDS = range(1, 31 if os.environ.get("ICHNAEA_LONG") else 4)


@on_each_backend
class Stress(TestCase):
    def check(self, way, modes):
        for seed in [os.environ["ICHNAEA_SEED"]] if "ICHNAEA_SEED" in os.environ else SEEDS:
            with self.subTest(seed=seed):
                behaviour = Behaviour("subjects/stress.c")
                behaviour.command += [seed, way]
                behaviour.check(modes[self.backend], self.folder)

    def test_steady_object(self):
        self.check("steady", PATCHED)

    def test_steady_object_unpatched(self):
        self.check("steady", UNPATCHED)

    def test_flickering_object(self):
        self.check("flickering", PATCHED)

    def test_flickering_object_unpatched(self):
        self.check("flickering", UNPATCHED)
