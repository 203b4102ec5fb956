"""Trains on three Ray nodes, measures what a copy of the game costs, cuts one node off for a while and kills another.

From the checkout, on Linux, as root: python -m benchmarks.cluster
Each node has a network namespace of its own. A bridge joins them, and nothing outside can be reached from them.
It fails if training does not go on, or if a game is left running.
"""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.harness import REPOSITORY, save
from bot.desktop.processes import OwnedProcess
from bot.store.run_folder import RunFolder
from tests.command import Running
from tests.desktop.support import wait_until
from tests.runtime.test_cluster import start_node

GAME, COPIES = "madbomber", 3
WARM_UP_STEPS, MEASURED_SECONDS, PARTITION_SECONDS = 3000, 90, 20
HEAD = "10.77.0.1"
# Each node numbers its own X displays, as separate computers would.
APART = ["unshare", "--net", "--mount", "sh", "-c"]
PREPARE = "ip link set lo up && mkdir -p /tmp/.X11-unix && mount -t tmpfs none /tmp/.X11-unix"


def ip(words, inside=()):
    subprocess.run([*inside, "ip", *words.split()], check=True)


class Node:
    """A Ray node in a new namespace, wired to the bridge."""

    def __init__(self, stack, number):
        holder = stack.enter_context(OwnedProcess([*APART, f"{PREPARE} && echo ready && exec sleep infinity"]))
        wait_until(lambda: "ready" in holder.output())
        inside = ["nsenter", f"--target={holder.pid}", "--net", "--mount"]
        self.link, address = f"node{number}", f"10.77.0.{number}"
        ip(f"link add {self.link} type veth peer name eth0 netns {holder.pid}")
        ip(f"link set {self.link} master bridge0 up")
        ip(f"address add {address}/24 dev eth0", inside)
        ip("link set eth0 up", inside)
        self.ray = start_node(stack, f"--address={HEAD}:6379", f"--node-ip-address={address}", inside=inside)

    def traffic(self):
        """The bytes that it has sent, and been sent."""
        counters = psutil.net_io_counters(pernic=True)[self.link]
        return counters.bytes_recv, counters.bytes_sent


def games_on(*rays):
    found = []
    for process in (process for ray in rays for process in ray.family()):
        with contextlib.suppress(psutil.Error):
            found += [process] * (process.name() == GAME and process.status() != psutil.STATUS_ZOMBIE)
    return len(found)


def cost_of_a_copy(run, folder, node):
    def totals():
        status, learner = folder.read_status(), run.named("learner")[0]
        seconds = [sum(process.cpu_times()[:2]) for process in (learner, run.process)]
        return [status["seconds"], status["steps"], *node.traffic(), *seconds]

    before = totals()
    time.sleep(MEASURED_SECONDS)
    seconds, steps, up, down, learner, supervisor = (new - old for old, new in zip(before, totals(), strict=True))
    return {
        "steps_per_second": round(steps / COPIES / seconds, 1),
        "bytes_up_per_step": round(up * COPIES / steps),
        "bytes_down_per_step": round(down * COPIES / steps),
        "learner_cpu_ms_per_step": round(1000 * learner / steps, 2),
        "supervisor_cpu_ms_per_step": round(1000 * supervisor / steps, 2),
    }


def seconds_to_recover(folder, known):
    """Waits for an incident after the `known` ones, for all to end, and for play to go on."""
    wait_until(lambda: len(found := folder.incidents()) > known and all(each["outcome"] for each in found), 300)
    incidents, steps = folder.incidents()[known:], folder.read_status()["steps"]
    assert {incident["outcome"] for incident in incidents} == {"recovered"}, incidents
    wait_until(lambda: folder.read_status()["steps"] > steps + 300, 120)
    return round(max(incident["seconds"] for incident in incidents))


def measure(stack):
    assert [name for name, card in psutil.net_if_stats().items() if card.isup] == ["lo"]
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32), RAY_USAGE_STATS_ENABLED="0")
    os.chdir(stack.enter_context(tempfile.TemporaryDirectory(prefix="ray")))
    ip("link add bridge0 up type bridge")
    ip(f"address add {HEAD}/24 dev bridge0")
    flags = ("--port=6379", f"--node-ip-address={HEAD}", "--include-dashboard=false", f"--temp-dir={Path.cwd()}")
    head, folder = start_node(stack, "--head", *flags), RunFolder(Path("run"))
    cut_off, killed = Node(stack, 2), Node(stack, 3)
    rays = head, cut_off.ray, killed.ray
    with Running("train", GAME, "--ray", f"{HEAD}:6379", "--instances", COPIES, "--seed", 1, "--out", "run") as run:
        wait_until(lambda: (folder.read_status() or {}).get("steps", 0) > WARM_UP_STEPS, 400)
        assert [games_on(ray) for ray in rays] == [1, 1, 1]
        result = cost_of_a_copy(run, folder, cut_off)
        assert folder.incidents() == []

        ip(f"link set {cut_off.link} nomaster")
        time.sleep(PARTITION_SECONDS)
        ip(f"link set {cut_off.link} master bridge0")
        result["seconds_lost_to_partition"] = seconds_to_recover(folder, 0)
        wait_until(lambda: games_on(*rays) == COPIES, 120)
        result["healed_node_stayed"] = cut_off.ray.poll() is None

        known = len(folder.incidents())
        for process in killed.ray.family():
            with contextlib.suppress(psutil.Error):
                process.kill()
        result["seconds_lost_to_kill"] = seconds_to_recover(folder, known)
        wait_until(lambda: games_on(head, cut_off.ray) == COPIES, 120)
        result["games_on_healed_node"] = games_on(cut_off.ray)

        run.process.terminate()
        assert run.wait() == 130
        wait_until(lambda: not games_on(*rays), 60)
    return result


def main():
    if sys.argv[1:] != ["inside"]:
        command = [*APART, f'{PREPARE} && exec "$0" -m benchmarks.cluster inside', sys.executable]
        sys.exit(subprocess.run(command, cwd=REPOSITORY).returncode)
    with contextlib.ExitStack() as stack:
        result = measure(stack)
    save("cluster", result)
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
