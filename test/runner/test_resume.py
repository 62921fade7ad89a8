import copy
import json
import os
import platform
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

from support import ROOT

from runner import machine, resume
from runner.failure import Failure
from runner.resume_plan import CannotResume, plan_resume

PLAN = json.loads((ROOT / "out/jobs/one-gpu/plan.json").read_text())
FIRST, SECOND, THIRD = (point["result"] for point in PLAN["benchmark"]["points"])
ENGINE = PLAN["services"][0]["name"]
A100, H200 = (
    {"index": at, "uuid": f"GPU-{at}", "name": name, "memoryMiB": 1} for at, name in enumerate(["A100", "H200"])
)
NODE = {"node": 0, "driver": "580", "gpus": [A100, H200], "imageId": "sha256:a", "engine": "0.26.0", "weights": "w"}
NODE.update(expanded={"BACKEND": "a"}, datasets={"/p.jsonl": "d"})
NCCL = [{"name": "NCCL_ALGO", "planned": None, "actual": "Ring"}]
RECORD = {
    "versions": {ENGINE: "0.26.0"},
    "image": None,
    "nodes": [NODE],
    "services": {ENGINE: {"node": 0, "gpus": ["0"], "differences": NCCL}},
}


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(value if isinstance(value, str) else json.dumps(value))


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        self.root, self.plan, self.notes = Path.cwd(), copy.deepcopy(PLAN), []

    def store(self, name="a", passed=(FIRST, SECOND), resumes=None, **status):
        run = self.root / name
        (run / "logs").mkdir(parents=True, exist_ok=True)
        entry = {"state": "passed", "requested": 100, "completed": 96}
        points = [{**entry, "result": result, "record": f"points/{result}"} for result in passed]
        for result in passed:
            write(run / result, {"completed": 96})
            write(run / "points" / result, {"result": result, "workload": None, "status": "partial"})
        if resumes:
            write(run / "resume.json", self.decide(resumes))
            write(run / "resume.txt", f"{resumes}\n")
        write(run / "plan.json", self.plan)
        write(run / "record.json", RECORD)
        write(run / "status.json", {"state": "FAILED", "modelDir": "/m", "points": points, **status})
        return run

    def decide(self, run, model="/m"):
        return plan_resume(self.plan, self.root, run, model, self.notes)

    def kept(self, run):
        return self.decide(run)["kept"]

    def refused(self, run, words, **more):
        with self.assertRaisesRegex(CannotResume, words):
            self.decide(run, **more)


class Submission(Case):
    def test_a_change_of_the_deployment_is_named(self):
        run = self.store()
        self.refused(run, "set MODEL_DIR to /m", model="/other")
        write(self.root / "setup.sh", "pip install x")
        self.plan["services"][0]["argv"] += ["--enforce-eager", "--api-key=hunter22"]
        self.plan["services"][0]["env"]["UCX_TLS"] = "tcp"
        self.refused(run, "UCX_TLS was .* and is tcp; .*--enforce-eager was not set and is set")
        self.refused(run, "--api-key has changed; the set-up script has changed")

    def test_limits_and_places_are_free_to_change(self):
        run = self.store()
        self.plan.update(timeoutSeconds={}, slurm={}, logsDir="/x", cacheDir="/y")
        self.plan["services"][0]["env"]["VLLM_ENGINE_READY_TIMEOUT_S"] = "9"
        self.plan["benchmark"]["points"][2]["prompts"] = 5
        self.assertEqual(self.kept(run), [FIRST, SECOND])

    def test_only_a_workload_that_did_not_pass_may_change(self):
        failed, passed = self.store(), self.store("b", (FIRST, SECOND, THIRD))
        self.refused(passed, "no point or evaluation left")
        self.plan["benchmark"]["osl"] = 7
        self.refused(passed, "osl was 128 and is 7")
        self.assertEqual(self.kept(failed), [])

    def test_a_point_must_meet_the_new_share(self):
        run = self.store()
        self.plan["benchmark"]["minCompletedShare"] = 1
        self.assertEqual(self.kept(run), [])

    def test_a_file_that_is_cut_short_or_gone_is_measured_again(self):
        cases = {FIRST: [SECOND], f"points/{FIRST}": [SECOND], "record.json": [], "status.json": []}
        for name, kept in cases.items():
            run = self.store()
            write(run / name, (run / name).read_text()[:9])
            self.assertEqual(self.kept(run), kept, name)
            (run / name).unlink()
            self.assertEqual(self.kept(run), kept, name)

    def test_a_chain_keeps_only_what_each_link_kept(self):
        first = self.store()
        second = self.store("b", (), resumes=first)
        self.assertEqual(self.kept(second), [FIRST, SECOND])
        write(second / "resume.json", {"kept": [SECOND]})
        self.assertEqual([record["result"] for record in self.decide(second)["records"]], [SECOND])
        first.rename(self.root / "moved")
        self.assertEqual(self.kept(second), [])
        self.assertIn("is gone", self.notes[-1])

    def test_a_low_score_leaves_no_point(self):
        low = {"state": "below-minimum", "reason": "gsm8k scored 0"}
        self.assertEqual(self.kept(self.store("b", (THIRD,), resumes=self.store(), eval=low)), [])

    def test_a_search_is_work_until_it_has_finished(self):
        self.plan["benchmark"].update(points=[], search={"max": 8, "point": {"argv": []}})
        self.assertEqual(self.kept(self.store()), [FIRST, SECOND])
        run = self.store(searches=[{"workload": None, "state": "finished"}])
        self.refused(run, "no point or evaluation left")
        (run / FIRST).unlink()
        self.assertEqual(self.kept(run), [SECOND])
        run = self.store(searches=[{"workload": None, "state": "finished"}])
        self.plan["benchmark"]["search"]["max"] = 16
        self.assertEqual(self.kept(run), [FIRST, SECOND])

    def test_a_job_with_no_verdict_needs_slurms_word(self):
        run, squeue = self.store(state="RUNNING", jobId="7"), self.root / "squeue"
        with mock.patch.dict(os.environ, PATH=str(self.root)):
            self.refused(run, "not on PATH")
            for script, words in {"echo SUSPENDED": "still SUSPENDED", "echo no route >&2; exit 1": "no route"}.items():
                write(squeue, f"#!/bin/sh\n{script}")
                squeue.chmod(0o755)
                self.refused(run, words)
            for script in ("", "echo TIMEOUT", "echo Invalid job id specified >&2; exit 1"):
                write(squeue, f"#!/bin/sh\n{script}")
                self.assertEqual(self.kept(run), [FIRST, SECOND])

    def test_a_local_run_lives_while_its_process_does(self):
        long_ago = (time.time() - 999,) * 2
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, cwd=self.store()) as launcher:
            run = self.store(state="RUNNING", host=platform.node(), pid=launcher.pid)
            os.utime(run / "status.json", long_ago)
            self.refused(run, f"as process {launcher.pid}")
        self.assertEqual(
            self.kept(self.store(state="RUNNING", host=platform.node(), pid=launcher.pid)), [FIRST, SECOND]
        )
        self.refused(self.store(state="RUNNING", host="elsewhere", pid=1), "still running on elsewhere")
        os.utime(run / "status.json", long_ago)
        self.assertEqual(self.kept(run), [FIRST, SECOND])

    def test_a_run_of_the_last_release(self):
        run, model = ROOT / "test/fixtures/release-2/run", "/models/Llama-3.1-8B"
        self.plan = json.loads((run / "plan.json").read_text())
        self.plan.update(entry={}, eval={"argv": []})
        service, workload = self.plan["services"][0], self.plan["benchmark"]
        service["env"] = PLAN["services"][0]["env"]
        workload["minCompletedShare"] = 0.95
        workload["points"][0]["argv"][5] = "1"
        for program in (service, workload):
            program["argv"].remove("--trust-remote-code")
        self.assertEqual(len(self.decide(run, model)["kept"]), 5)
        service["argv"].append("--enable-expert-parallel")
        self.refused(run, "--enable-expert-parallel was not set", model=model)


class Nodes(Case):
    def setUp(self):
        super().setUp()
        self.plan["benchmark"]["dataset"] = {"path": "/p.jsonl"}
        write(resume.FILE, self.decide(self.store()))

    def test_a_change_that_a_node_shows_is_refused(self):
        resume.check_node(self.plan, NODE, None, [])
        resume.check_service(ENGINE, NCCL)
        for key in ("driver", "imageId", "engine", "weights"):
            with self.assertRaisesRegex(Failure, f"was {NODE[key]} and is other"):
                resume.check_node(self.plan, {**NODE, key: "other"}, None, [])
        with self.assertRaisesRegex(Failure, "BACKEND was a and is b"):
            resume.check_node(self.plan, {**NODE, "expanded": {"BACKEND": "b"}}, None, [])
        with self.assertRaisesRegex(Failure, "the GPU was A100 .* and is H200"):
            resume.check_node(self.plan, NODE, None, ["GPU-1"])
        with self.assertRaisesRegex(Failure, "NCCL_ALGO was Ring and is not set"):
            resume.check_service(ENGINE, [])

    def test_another_version_has_all_measured_again(self):
        resume.check_versions({ENGINE: "0.26.0"})
        self.assertEqual(len(resume.earlier_records(None)), 2)
        resume.check_versions({ENGINE: "0.35.0"})
        self.assertEqual([resume.passed_before(FIRST), resume.earlier_records(None)], [False, []])

    def test_another_data_set_has_its_points_measured_again(self):
        resume.check_node(self.plan, {**NODE, "datasets": {"/p.jsonl": "other"}}, None, [])
        self.assertFalse(resume.passed_before(FIRST))

    def test_weights_are_told_by_their_content(self):
        weights, prints = self.root / "m/model.safetensors", []
        for letter in "aab":
            write(weights, letter * 300_000)
            prints.append(machine.fingerprint(weights.parent))
        self.assertEqual([prints[0] == other for other in prints], [True, True, False])
