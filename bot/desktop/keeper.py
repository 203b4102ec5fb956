"""The small process that stands between an owner and its child, run as a script by `OwnedProcess`.

It reads the command from its standard input, then paths to remove at the end. That pipe closes however the owner
ends, even by `kill -9`, and the keeper then ends the child and all its descendants.
"""

import contextlib
import ctypes
import json
import os
import shutil
import signal
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil

_GRACE_SECONDS = 0.7


def _hold_descendants() -> None:
    """Keep hold of grandchildren whose parents have exited. On macOS only the process group does that."""
    if sys.platform == "linux":
        set_child_subreaper = 36
        ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0)
    elif sys.platform == "win32":
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        extended_limits, kill_on_close = 9, 0x2000
        limits = struct.pack("16xI124x", kill_on_close)
        kernel.SetInformationJobObject(job, extended_limits, limits, len(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))  # -1 is this process


def _die_with_keeper() -> None:
    set_parent_death_signal = 1
    ctypes.CDLL(None).prctl(set_parent_death_signal, 9, 0, 0, 0)


def _wait_for_all(child: subprocess.Popen[bytes]) -> None:
    if sys.platform == "linux":
        with contextlib.suppress(ChildProcessError):
            while True:
                pid, status = os.wait()
                if pid == child.pid:
                    child.returncode = os.waitstatus_to_exitcode(status)
        return
    family: set[psutil.Process] = set()
    while child.poll() is None or family:
        family = {member for member in family if member.is_running()}
        for member in [psutil.Process(), *family]:
            with contextlib.suppress(psutil.Error):
                family.update(found for found in member.children() if found.name() != "conhost.exe")
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(0.5) if child.returncode is None else time.sleep(0.1)


def _end_all(child: subprocess.Popen[bytes], all_ended: threading.Event) -> None:
    for member in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            member.terminate()
            member.resume()  # a stopped process acts on no signal but KILL
    for _ in range(5):  # more may be born meanwhile
        if all_ended.wait(_GRACE_SECONDS if sys.platform != "win32" else 0.1):
            break
        for member in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                member.kill()
    if sys.platform == "darwin":
        with contextlib.suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with contextlib.suppress(OSError):
        path.unlink()


def _report(**news: object) -> None:
    with contextlib.suppress(OSError):
        os.write(sys.stdout.fileno(), json.dumps(news).encode() + b"\n")


def main() -> None:
    order = json.loads(sys.stdin.readline())
    leftovers: list[str] = order["leftovers"]
    finished, all_ended = threading.Event(), threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: finished.set())
    _hold_descendants()

    def follow_owner() -> None:
        for line in sys.stdin:
            leftovers.append(json.loads(line))
        finished.set()

    def follow_child() -> None:
        _wait_for_all(child)
        all_ended.set()
        finished.set()

    try:
        child = subprocess.Popen(
            order["command"],
            cwd=order["cwd"],
            env=order["env"],
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            start_new_session=True,
            preexec_fn=_die_with_keeper if sys.platform == "linux" else None,
        )
    except (OSError, ValueError) as problem:
        _report(error=getattr(problem, "strerror", None) or str(problem))
    else:
        _report(pid=child.pid)
        for job in (follow_owner, follow_child):
            threading.Thread(target=job, daemon=True).start()
        finished.wait()
        _end_all(child, all_ended)
        _report(status=child.returncode)
    for path in leftovers:
        _remove(Path(path))
    os._exit(0)  # a thread may still be reading standard input


if __name__ == "__main__":
    main()
