import unittest

from log_support import bare, under

from runner.launch_errors import launch_error

ENDED = bare("srun: error: gpu7: task 1: Exited with exit code 1", "srun: error: gpu6: task 0: Terminated")


class LaunchErrors(unittest.TestCase):
    def test_what_enroot_said_under_pyxis(self):
        for prefix in ("slurmstepd: error: ", "slurmstepd-gpu7: error: ", "[2026-01-05T09:30:00.123] error: "):
            lines = ("child 9 failed with error code: 1", "printing enroot log file:", "    [INFO] Querying registry")
            log = under(f"{prefix}pyxis: ", *lines, "    [ERROR] 401 Unauthorized", "couldn't start container")
            self.assertEqual(launch_error(log + ENDED), "[ERROR] 401 Unauthorized")

    def test_slurm_and_other_runtimes(self):
        for prefix, words in (
            ("srun: error: ", "Unable to create step for job 7: Invalid generic resource (gres) specification"),
            ("slurmstepd: error: ", "execve(): bash: No such file or directory"),
            ("slurmstepd: error: ", "Detected 1 oom_kill event in StepId=7.0."),
            ("srun: ", "unrecognized option '--container-image=x'"),
            ("FATAL:   ", "container creation failed: mount source /data doesn't exist"),
            ("docker: ", "Error response from daemon: could not select device driver"),
        ):
            self.assertEqual(launch_error(ENDED + under(prefix, words)), words)

    def test_nothing_where_tasks_only_ended(self):
        self.assertEqual(launch_error(bare("2026-01-05 09:30:00 [node 0] no error: here") + ENDED), "")
