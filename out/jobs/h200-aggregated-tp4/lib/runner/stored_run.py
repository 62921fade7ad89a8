"""An earlier run's folder: whether the run has ended, and which of its steps passed and are whole."""

import gzip
import os
import platform
import subprocess
import time
import zlib
from pathlib import Path
from typing import NamedTuple, Optional

from runner.plan import Json
from runner.results import BadResult, load

# A launcher rewrites status.json every 20 s. The rest is for slow file systems and unlike clocks.
LONGEST_SILENCE = 180
ENDED = ("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "TIMEOUT")


class Step(NamedTuple):
    """A point, a profile or the evaluation, which passed."""

    run: "StoredRun"
    # Its entry in status.json.
    entry: Json
    # Only points have one, and none in the first releases.
    record: Optional[Json] = None


class StoredRun:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.plan, self.status, self.record, self.submission, self.resume = (
            self._read(f"{name}.json") for name in ("plan", "status", "record", "submission", "resume")
        )

    def _read(self, name: str) -> Json:
        """Empty where the file is gone or cut short."""
        try:
            return load(self.folder / name)
        except (OSError, BadResult):
            return {}

    def sign_of_life(self) -> str:
        if self.status.get("state", "RUNNING") != "RUNNING":
            return ""
        if job_id := self.status.get("jobId") or self.submission.get("jobId"):
            return _ask_slurm(str(job_id))
        if not self.status:
            return ""
        silence = time.time() - (self.folder / "status.json").stat().st_mtime
        host, pid = self.status.get("host"), self.status.get("pid")
        if host not in (None, platform.node()):
            return f"it was still running on {host} {silence:.0f} s ago" if silence < LONGEST_SILENCE else ""
        for process in Path("/proc").glob(str(pid or "[0-9]*")):
            try:
                # A launcher works in its run's folder, which tells it from a later process with its number.
                is_in_folder = (process / "cwd").samefile(self.folder)
                is_live = (is_in_folder and b"run.sh" in (process / "cmdline").read_bytes()) or (
                    pid and (is_in_folder or silence < LONGEST_SILENCE)
                )
            except PermissionError:
                is_live = pid and silence < LONGEST_SILENCE
            except OSError:
                continue
            if is_live and int(process.name) not in (os.getpid(), os.getppid()):
                return f"it is still running, as process {process.name}"
        return ""

    def standing(self, notes: list[str], later: tuple[Path, ...] = ()) -> dict[str, Step]:
        """By name, with those that it kept of earlier runs. `notes` is told of what passed and does not stand."""
        if not self.status and (self.folder / "status.json").exists():
            notes.append(f"the status.json of {self.folder} cannot be read, so nothing of it is kept")
            return {}
        evaluation = self.status.get("eval") or {}
        # An engine can be corrected with no trace in a plan or a version.
        if evaluation.get("state") == "below-minimum":
            notes.append(f"no point is kept, since {evaluation.get('reason')}")
            return {}
        entries = {entry["result"]: entry for key in ("points", "profiles") for entry in self.status.get(key, ())}
        entries.update({"eval": evaluation} if evaluation else {})
        steps = {name: step for name, step in self._inherited(notes, later).items() if name not in entries}
        passed = {name: entry for name, entry in entries.items() if entry.get("state") == "passed"}
        if passed and not self.record.get("nodes"):
            notes.append(f"the record.json of {self.folder} is gone or cut short, so what it measured is not kept")
            return steps
        for name, entry in passed.items():
            record = self._read(entry["record"]) if "record" in entry else None
            if self._is_whole(name, entry, record):
                steps[name] = Step(self, entry, record)
            else:
                notes.append(f"{name} is measured again: a file of it is gone or cut short")
        return steps

    def _inherited(self, notes: list[str], later: tuple[Path, ...]) -> dict[str, Step]:
        try:
            named, *kept = (self.folder / "resume.txt").read_text().splitlines()
        except (OSError, ValueError):
            return {}
        # Beside it is where a copy of the logs has it.
        places = (self.folder.with_name(Path(named).name), Path(named))
        runs = (StoredRun(place) for place in places if place not in (*later, self.folder))
        earlier = next((run for run in runs if "services" in run.plan), None)
        if not earlier:
            notes.append(f"{named} is gone, so its points are measured again")
            return {}
        kept = self.resume.get("kept", kept)
        steps = earlier.standing(notes if kept else [], (*later, self.folder))
        return {name: step for name, step in steps.items() if name in kept}

    def _is_whole(self, name: str, entry: Json, record: Optional[Json]) -> bool:
        if name == "eval":
            scores = [self._read(str(path)) for path in self.folder.glob("**/results*.json")]
            return bool(scores) and all(scores)
        if record == {} or (entry.get("completed") is not None and not self._read(name)):
            return False
        try:
            if record and record.get("requests"):
                gzip.decompress((self.folder / record["requests"]).read_bytes())
        except (OSError, EOFError, zlib.error):
            return False
        return True


def _ask_slurm(job_id: str) -> str:
    """Only Slurm can tell a job that waits or goes on from one that was lost."""
    unknown = f"it has no verdict, and squeue cannot tell whether its job {job_id} has ended"
    environ = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    query = ["squeue", "--noheader", f"--jobs={job_id}", "--format=%T"]
    try:
        answer = subprocess.run(query, env=environ, capture_output=True, text=True, timeout=60, check=False)
    except FileNotFoundError:
        return f"{unknown}: it is not on PATH"
    except (OSError, subprocess.SubprocessError) as error:
        return f"{unknown}: {error}"
    if answer.returncode and "Invalid job id" not in answer.stderr:
        return f"{unknown}: {answer.stderr.strip() or f'it ended with status {answer.returncode}'}"
    return next((f"its job {job_id} is still {state}" for state in answer.stdout.split() if state not in ENDED), "")
