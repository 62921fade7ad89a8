"""Keeps the engines' compile caches between runs.

The engines work on a copy on the node, which no other job sees. The cache folder holds archives of such copies, each
made of a tree at rest and renamed into place. So it needs no locks, and nobody reads an entry that is half written.
"""

import fcntl
import hashlib
import json
import os
import re
import shutil
import signal
import stat
import subprocess
import tarfile
import time
import uuid
from contextlib import suppress
from itertools import count
from pathlib import Path
from types import FrameType
from typing import Optional

from runner import machine
from runner.launcher import rank, say
from runner.plan import Json

# Of all of a user's archives. Those that were used longest ago go first.
MOST_BYTES = 10 << 30
SPARE_BYTES = 2 << 30
# A node gives its programs three seconds to stop.
SECONDS_TO_STOP = 2.5
# A lock that came back would have no holder to free it.
PASSING = re.compile(r"(?:^|[./])lock$|\.log$")
# An archive's own times are rounded, and ninja rebuilds what seems newer by a nanosecond.
EXACT_TIME = "RIGSMITH.mtime_ns"

Listing = dict[str, tuple[int, int]]


def keep(plan: Json, told: Path) -> None:
    """Writes the engines' variables to `told` once the copy is in place, and lives until the node stops."""
    try:
        store = Path(os.environ["RIGSMITH_CACHE_DIR"])
        if store.stat().st_mode & 0o022:
            raise OSError(f"others can write to {store}")
        work = _claim_folder(Path("/tmp", f"rigsmith-cache-{os.geteuid()}"))
        archive = store / _place(plan, work)
        restored = restore(archive, work)
    except OSError as error:
        say(f"warning: compile caches are not kept: {error}")
        return
    say(f"compile caches: restored from {restored}" if restored else f"compile caches: none yet in {archive.parent}")
    signals: list[int] = []

    def stop(number: int, _frame: Optional[FrameType]) -> None:
        if number == signal.SIGALRM:
            raise SystemExit
        if not signals:
            signal.setitimer(signal.ITIMER_REAL, SECONDS_TO_STOP)
        signals.append(number)

    for number in (signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, stop)
    saved = _listing(work)
    draft = told.with_suffix(".tmp")
    draft.write_text("".join(f"{name}={value}\n" for name, value in _variables(plan, work).items()))
    draft.replace(told)
    os.nice(10)
    try:
        # Once after the boot, and once at the end for what the load compiled. Between them, points are measured.
        while not signals:
            if _has_booted() and (now := save(work, archive, saved)) is not None:
                saved = now
                break
            time.sleep(0.5)
        while not signals:
            time.sleep(0.1)
        if _has_booted():
            save(work, archive, saved)
    except OSError as error:
        say(f"warning: compile caches are not kept: {error}")
        while not signals:
            time.sleep(0.1)
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _has_booted() -> bool:
    """The launcher writes it after the first completion. A listing is fresh where NFS remembers a missing name."""
    return "record.json" in os.listdir()


def _claim_folder(parent: Path) -> Path:
    """Caches hold their own paths, so every run takes the first of the same few folders that no other has."""
    parent.mkdir(0o700, exist_ok=True)
    own = parent.lstat()
    if own.st_uid != os.geteuid() or not stat.S_ISDIR(own.st_mode) or own.st_mode & 0o022:
        raise OSError(f"{parent} is not this user's own")
    if os.statvfs(parent).f_flag & os.ST_NOEXEC or shutil.disk_usage(parent).free < SPARE_BYTES:
        raise OSError(f"{parent} is nearly full, or is mounted noexec")
    for number in count():
        # Held until this process ends.
        lock = os.open(parent / f"{number}.lock", os.O_CREAT | os.O_WRONLY, 0o600)
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
    work = parent / str(number)
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    return work


def _place(plan: Json, work: Path) -> Path:
    """A folder for each image and GPU, and in it an archive for each model and set of commands."""
    script = "import glob, site; print(sorted(n for p in site.getsitepackages() for n in glob.glob(p + '/*-info')))"
    packages = subprocess.run(["python3", "-c", script], capture_output=True, text=True, check=False).stdout
    image = [machine.image(), machine.image_id(plan, 3), packages]
    gpu = " ".join(sorted({gpu["name"] for gpu in machine.gpus()})) or machine.cpu()
    commands = [service["argv"] for service in plan["services"] if service["node"] == rank() and service["gpus"]]
    folder = f"{re.sub(r'[^A-Za-z0-9]+', '-', gpu)[:60]}-{_digest([gpu, image, str(work)])}"
    return Path(folder, f"{_digest(plan['model']['name'])}-{_digest([rank(), commands])}.tar")


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def _variables(plan: Json, work: Path) -> dict[str, str]:
    """Those that the recipe, the shell and the image leave open."""
    planned = {name for service in plan["services"] for name in service["env"]}
    taken = planned | {name for name, value in os.environ.items() if value}
    taken |= {"TRITON_CACHE_DIR"} if "TRITON_HOME" in taken else set()
    taken |= {"VLLM_CACHE_ROOT"} if "XDG_CACHE_HOME" in planned else set()
    variables = {name: str(work / folder) for name, folder in machine.CACHE_FOLDERS.items() if name not in taken}
    # An image may ship FlashInfer's kernels, which it would otherwise download again.
    cubins = os.path.expanduser("~/.cache/flashinfer/cubins")
    if "FLASHINFER_WORKSPACE_BASE" in variables and "FLASHINFER_CUBIN_DIR" not in taken and os.path.isdir(cubins):
        variables["FLASHINFER_CUBIN_DIR"] = cubins
    return variables


def restore(archive: Path, work: Path) -> Optional[Path]:
    """Other flags compile much the same kernels, so a new job starts from the model's latest archive."""
    alike = archive.parent.glob(f"{archive.name.partition('-')[0]}-*.tar")
    try:
        source = archive if archive.exists() else max(alike, key=os.path.getmtime, default=None)
        if not source or shutil.disk_usage(work).free < source.stat().st_size + SPARE_BYTES:
            return None
        with tarfile.open(source, "r:") as tar:
            # The user's own, with links into the image. Later Pythons refuse those by default.
            setattr(tar, "extraction_filter", lambda member, _: member)  # noqa: B010
            for member in tar:
                tar.extract(member, work)
                exact = int(member.pax_headers[EXACT_TIME])
                os.utime(work / member.name, ns=(exact, exact), follow_symlinks=False)
    except (OSError, tarfile.TarError, KeyError):
        shutil.rmtree(work)
        work.mkdir()
        return None
    with suppress(OSError):
        os.utime(source)
    return source


def _listing(work: Path) -> Listing:
    found = {}
    for folder, folders, files in os.walk(work):
        for path in (Path(folder, name) for name in folders + files if not PASSING.search(name)):
            with suppress(FileNotFoundError):
                facts = path.lstat()
                if not stat.S_ISDIR(facts.st_mode):
                    found[str(path.relative_to(work))] = (facts.st_size, facts.st_mtime_ns)
    return found


def save(work: Path, archive: Path, saved: Listing) -> Optional[Listing]:
    """Gives what the archive now holds, or None if the engines were writing."""
    listing = _listing(work)
    if listing == saved:
        return saved
    if sum(size for size, _ in listing.values()) > MOST_BYTES:
        raise OSError(f"they take more than {MOST_BYTES >> 30} GiB")
    store, draft = archive.parent.parent, archive.with_name(f"{uuid.uuid4().hex}.tmp")
    archive.parent.mkdir(0o700, exist_ok=True)
    _give_back(archive.parent, store)
    try:
        with os.fdopen(os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600), "wb") as file:
            _give_back(draft, store)
            with tarfile.open(fileobj=file, mode="w", format=tarfile.PAX_FORMAT) as tar:
                for name, (_, exact) in listing.items():
                    if member := tar.gettarinfo(work / name, name):
                        member.pax_headers = {EXACT_TIME: str(exact)}
                        with open(work / name if member.isreg() else os.devnull, "rb") as content:
                            tar.addfile(member, content if member.isreg() else None)
            file.flush()
            os.fsync(file.fileno())
        if _listing(work) != listing:
            return None
        draft.replace(archive)
    except OSError:
        if _listing(work) != listing:
            return None
        raise
    finally:
        draft.unlink(missing_ok=True)
    with suppress(OSError):
        _prune(store)
    return listing


def _give_back(path: Path, store: Path) -> None:
    """Docker runs this as root."""
    owner = store.stat()
    if os.geteuid() == 0 and path.stat().st_uid != owner.st_uid:
        os.chown(path, owner.st_uid, owner.st_gid)


def _prune(store: Path) -> None:
    total = 0
    for path in sorted(store.glob("*/*.tar"), key=os.path.getmtime, reverse=True):
        total += path.stat().st_size
        if total > MOST_BYTES:
            path.unlink()
    for path in store.glob("*/*.tmp"):
        if time.time() - path.stat().st_mtime > 86400:
            path.unlink()
