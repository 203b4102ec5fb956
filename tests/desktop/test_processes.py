import os
import signal
import subprocess
import sys
import threading

import psutil
import pytest

from bot.core.errors import UserError
from bot.desktop.processes import OwnedProcess
from tests.desktop.support import REPOSITORY, is_alive, wait_until

# A child that ignores SIGTERM, with a grandchild in a session of its own. It prints both ids.
STUBBORN = """
import os, signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
grandchild = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"], start_new_session=True)
print(os.getpid(), grandchild.pid, "ready", flush=True)
time.sleep(float(sys.argv[1]))
"""
OWNER = """
import signal, sys, time
from pathlib import Path
from bot.desktop.processes import OwnedProcess
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
process = OwnedProcess([sys.executable, "-c", sys.argv[1], "300"], leftovers=[Path(sys.argv[2])])
while "ready" not in process.output():
    time.sleep(0.01)
print(process.output(), flush=True)
time.sleep(300)
"""


def ids_from(process):
    wait_until(lambda: "ready" in process.output())
    return [int(word) for word in process.output().split()[:2]]


def test_closing_ends_stubborn_descendants_whichever_thread_started_them():
    started = []
    thread = threading.Thread(target=lambda: started.append(OwnedProcess([sys.executable, "-c", STUBBORN, "300"])))
    thread.start()
    thread.join()
    with started[0] as process:
        ids = ids_from(process)
        assert process.poll() is None and all(map(is_alive, ids))
    process.close()
    wait_until(lambda: not any(map(is_alive, ids)))


def test_an_orphan_is_still_owned():
    with OwnedProcess([sys.executable, "-c", STUBBORN, "0"]) as process:
        child, orphan = ids_from(process)
        wait_until(lambda: not is_alive(child))
        assert is_alive(orphan)
    wait_until(lambda: not is_alive(orphan))


def test_ctrl_c_is_not_passed_on_and_killing_the_owner_ends_even_stopped_processes(tmp_path):
    scratch = tmp_path / "scratch"
    (scratch / "saves").mkdir(parents=True)
    command = [sys.executable, "-c", OWNER, STUBBORN, scratch]
    with subprocess.Popen(command, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True, start_new_session=True) as owner:
        try:
            ids = [int(word) for word in owner.stdout.readline().split()[:2]]
            family = [member.pid for member in psutil.Process(owner.pid).children(recursive=True)]
            if sys.platform != "win32":
                os.killpg(owner.pid, signal.SIGINT)
                assert owner.stdout.readline() == "interrupted\n"
                assert all(map(is_alive, family))
            for pid in ids:
                psutil.Process(pid).suspend()
        finally:
            owner.kill()
    wait_until(lambda: not any(map(is_alive, [*ids, *family])) and not scratch.exists())


def test_status_and_the_end_of_endless_output_are_kept():
    with OwnedProcess(
        [sys.executable, "-c", "import sys; print('x' * 10**6, flush=True); sys.exit('no levels')"]
    ) as process:
        assert wait_until(process.poll) == 1
        assert process.output().endswith("no levels") and len(process.output()) < 5000


def test_a_program_that_cannot_start_is_a_user_error(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with pytest.raises(UserError, match="could not be started"):
        OwnedProcess([str(tmp_path / "missing")], leftovers=[scratch])
    assert not scratch.exists()
