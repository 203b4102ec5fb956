"""A real two-node Ray cluster, in a network namespace that has only loopback: Ray looks for outside addresses."""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from bot.desktop.processes import OwnedProcess
from bot.runtime.live.cluster import _Host
from bot.store.run_folder import RunFolder
from tests.command import Running
from tests.desktop.support import REPOSITORY, needs, wait_until
from tests.toy import Toy

ADDRESS = "127.0.0.1:6379"


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_training_goes_on_when_a_node_is_killed():
    pytest.importorskip("ray")
    needs("unshare", "ip", "Xvfb")
    if subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        pytest.skip("a network namespace needs root")
    inside = ["sh", "-c", 'ip link set lo up && exec "$0" -m tests.runtime.test_cluster', sys.executable]
    subprocess.run(["unshare", "--net", *inside], env=os.environ | {"PYTHONPATH": str(REPOSITORY)}, check=True)


@pytest.mark.parametrize("uses_tokens", [True, False])
def test_a_node_is_judged_by_what_ray_says_of_tokens_and_not_by_the_variable(monkeypatch, uses_tokens):
    """From Ray 2.61, tokens can be on with no variable set. A stand-in gives Ray's answer."""
    answer = SimpleNamespace(is_token_auth_enabled=lambda: uses_tokens)
    monkeypatch.setitem(sys.modules, "ray._private.authentication.authentication_utils", answer)
    monkeypatch.delenv("RAY_AUTH_MODE", raising=False)
    host = _Host("0.0.0", "toy", {})  # the version is looked at next, so no game is started
    assert ("takes jobs from anyone" in str(host._up.get(timeout=5))) != uses_tokens
    host._temporary.cleanup()


def start_node(stack, *arguments, inside=()):
    ray = [str(Path(sys.executable).with_name("ray")), "start", "--block", "--num-cpus=1", "--disable-usage-stats"]
    node = stack.enter_context(
        OwnedProcess([*inside, *ray, "--object-store-memory=100000000", *arguments], env=dict(os.environ))
    )
    wait_until(lambda: "Ray runtime started" in node.output() or node.poll() is not None, 180)
    assert node.poll() is None, node.output()
    return node


def scenario(stack):
    assert [name for name, card in psutil.net_if_stats().items() if card.isup] == ["lo"]
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32), RAY_USAGE_STATS_ENABLED="0")
    scratch = tempfile.mkdtemp(prefix="ray")
    stack.callback(shutil.rmtree, scratch, ignore_errors=True)
    start_node(stack, "--head", "--port=6379", "--include-dashboard=false", f"--temp-dir={scratch}")
    worker = psutil.Process(start_node(stack, f"--address={ADDRESS}").pid)
    toy, folder = Toy(Path.cwd()), RunFolder(Path("run"))
    train = ("train", "toy", "--ray", ADDRESS, "--instances", 2, "--set", "rollout_steps=64")

    with Running(*train, "--out", "refused", env={"RAY_AUTH_TOKEN": "wrong"}) as run:
        assert run.wait(180) == 2
        assert toy.log("start") == []

    with Running(*train, "--out", "run") as run:
        wait_until(lambda: len(toy.log("click")) == 2 and (folder.read_status() or {}).get("updates"), 120)
        assert run.named("Xvfb") == []
        on_worker = worker.children(recursive=True)
        assert [process.name() for process in on_worker].count("Xvfb") == 1
        for process in [worker, *on_worker]:
            if process.is_running():
                process.kill()
        wait_until(lambda: "Playing again" in run.log, 240)
        updates = folder.read_status()["updates"]
        wait_until(lambda: folder.read_status()["updates"] > updates + 2, 120)
        run.process.terminate()
        assert run.wait() == 130
        assert [incident["cause"] for incident in folder.incidents()] == ["actor dead"]
        assert len(toy.log("start")) == 3
        wait_until(lambda: not psutil.pid_exists(toy.pid))


if __name__ == "__main__":
    with ExitStack() as resources:
        scenario(resources)
