import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import support  # noqa: F401

from runner import caches


class Caches(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        self.archive = self.root / "gpu/model-flags.tar"
        self.work, self.next = (caches._claim_folder(self.root / "tmp") for _ in range(2))
        (self.work / "triton").mkdir()
        for name in ("kernel.so", "lock", "build.lock"):
            (self.work / "triton" / name).write_bytes(b"x" * 5000)

    def test_another_job_gets_the_very_files_and_no_lock(self):
        os.utime(self.work / "triton/kernel.so", ns=(0, 1_700_000_000_123_456_789))
        saved = caches.save(self.work, self.archive, {})
        self.assertEqual(caches.restore(self.archive.with_name("model-other.tar"), self.next), self.archive)
        self.assertEqual([caches._listing(self.next), os.listdir(self.next / "triton")], [saved, ["kernel.so"]])
        self.assertIsNone(caches.restore(self.archive.with_name("other-flags.tar"), self.next))

    def test_a_tree_that_is_being_written_is_not_saved(self):
        with mock.patch("os.fsync", lambda _: (self.work / "triton/kernel.so").write_text("more")):
            self.assertIsNone(caches.save(self.work, self.archive, {}))
        self.assertEqual(os.listdir(self.archive.parent), [])

    def test_an_archive_that_is_cut_short_leaves_nothing(self):
        caches.save(self.work, self.archive, {})
        os.truncate(self.archive, 3000)
        self.assertEqual([caches.restore(self.archive, self.next), os.listdir(self.next)], [None, []])

    def test_the_archive_that_was_used_longest_ago_goes(self):
        caches.save(self.work, self.archive, {})
        os.utime(self.archive, (1, 1))
        with mock.patch.object(caches, "MOST_BYTES", self.archive.stat().st_size):
            caches.save(self.work, self.archive.with_name("model-new.tar"), {})
        self.assertEqual(os.listdir(self.archive.parent), ["model-new.tar"])

    def test_variables_of_the_recipe_and_the_shell_stay(self):
        with mock.patch.dict(os.environ, {"TRITON_HOME": "/t", "CUDA_CACHE_PATH": "/c"}, clear=True):
            names = caches._variables({"services": [{"env": {"VLLM_CACHE_ROOT": "/v"}}]}, self.work).keys()
        self.assertIn("TORCHINDUCTOR_CACHE_DIR", names)
        self.assertFalse(names & {"TRITON_CACHE_DIR", "CUDA_CACHE_PATH", "VLLM_CACHE_ROOT"})
