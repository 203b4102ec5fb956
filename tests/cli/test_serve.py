import json
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from bot.envs.socket_protocol import frame, read_message
from bot.runtime.socket_server.address import exposure_warning
from bot.store.checkpoint import load_checkpoint
from bot.store.run_folder import RunFolder
from tests.command import Running, screenbot
from tests.desktop.support import REPOSITORY, wait_until

NAMES = ["vertical", "horizontal", "pitch", "yaw", "jump", "attack"]
RUN = RunFolder(Path("run"))
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C as a signal")


def port_of(server, start=0):
    return int(wait_until(lambda: re.findall(r"Listening on 127.0.0.1:(\d+)\n", server.log)[start:], 120)[0])


class Client:
    def __init__(self, port, explore=True):
        self.link = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.name = f"127.0.0.1:{self.link.getsockname()[1]}"
        if explore is not None:
            self.link.sendall(frame(json.dumps({"explore": explore}).encode()))

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.link.close()

    def report(self, state, reward=0.0, done=False):
        self.link.sendall(frame(json.dumps({"state": state, "reward": reward, "done": done}).encode()))
        reply = read_message(self.link.recv)
        return reply if done else json.loads(reply)

    def is_closed(self):
        with suppress(ConnectionError):
            return self.link.recv(1) == b""
        return True


def report_of(state, reward=0):
    return frame(json.dumps({"state": state, "reward": reward, "done": False}).encode())


@posix_only
def test_the_server_speaks_the_protocol_to_many_and_closes_only_the_faulty():
    with Running("serve", "--port", 0, "--out", "run") as server:
        port = port_of(server)
        with Client(port) as early:  # a faulty first state must not fix the size
            early.link.sendall(report_of([float("nan")] * 5))
            assert early.is_closed()
        with Client(port, explore=None) as slow:
            for body in (b'{"explore": false}', b'{"state": [1, 2, 3], "reward": 0, "done": true}'):
                for byte in str(len(body)).encode().ljust(8, b"\0") + body:
                    slow.link.send(bytes([byte]))
            assert slow.link.makefile("rb").read(11) == b"00000003000"

        steady = Client(port, explore=False)
        mean = steady.report([1, 2, 3])
        assert list(mean) == NAMES
        faults = {
            "bad JSON": frame(b"{'state': 1}"),
            r"state\[1\] is NaN": report_of([0, float("nan"), 0]),
            "the reward is NaN": report_of([0, 0, 0], float("nan")),
            "size is 2, but .* at 3": report_of([0, 0]),
            "over the limit of 1,048,576": b"99999999",
        }
        for reason, data in faults.items():
            with Client(port) as faulty:
                assert faulty.report([1, 2, 3]) != mean
                faulty.link.sendall(data)
                assert faulty.is_closed()
                wait_until(lambda: re.search(f"Closed {faulty.name}: .*{reason}", server.log))  # noqa: B023
            assert steady.report([1, 2, 3], reward=5) == mean
        assert steady.report([1, 2, 3], done=True) == b"000"
        wait_until(RUN.latest, 120)

        # With the learner frozen, a reply that waited for it would never come.
        (learner,) = server.named("learner")
        assert load_checkpoint(RUN.latest()).weights.version == 0
        crowd = [Client(port) for _ in range(32)]
        learner.suspend()
        with ThreadPoolExecutor(len(crowd)) as pool:
            for done in (False, False, False, True):
                replies = list(pool.map(lambda client: client.report([0, 1, 0], 1, done), crowd))  # noqa: B023
                assert all(reply == b"000" if done else list(reply) == NAMES for reply in replies)
        learner.resume()
        wait_until(lambda: RUN.read_status()["clients"] == 33)

        server.process.send_signal(signal.SIGINT)
        assert server.wait() == 130
        for client in (steady, *crowd):
            with client:
                assert client.is_closed()
        assert server.summary["scores"] == [25] + [3] * 32
        checkpoint = load_checkpoint(server.summary["checkpoint"])
        assert (checkpoint.progress["total_steps"], checkpoint.state.values["steps"]) == (6 + 32 * 3, 32 * 3)
        assert "Traceback" not in server.log and "Warning" not in server.log
        assert not server.descendants()


@posix_only
@pytest.mark.slow
def test_a_renamed_action_is_learnt_and_outlives_the_server():
    def mean_action(port):
        with Client(port, explore=False) as client:
            return [client.report([state, 0, 0])["vertical"] for state in (-1, 1)]

    def teach(client):
        reward = 0
        for state in rng.choice([-1, 1], 32).tolist():
            reward = -abs(client.report([state, 0, 0], reward)["vertical"] - state)
        client.report([0, 0, 0], reward, done=True)

    def has_learnt():
        with Client(port) as client:
            teach(client)
        left, right = mean_action(port)
        return left < -0.5 < 0.5 < right

    rng = np.random.default_rng(0)
    settings = ("--set", "game.actions=vertical", "--set", "gamma=0", "--set", "game.silent_seconds=3")
    with Running("serve", "--port", 0, "--out", "run", "--seed", 0, *settings) as server:
        port = port_of(server)
        silent = Client(port)
        mean_action(port)
        wait_until(RUN.latest, 120)
        wait_until(has_learnt, 120)
        with silent:
            assert silent.is_closed()
        wait_until(lambda: f"Closed {silent.name}: it was silent" in server.log)
        server.process.send_signal(signal.SIGINT)
        assert server.wait() == 130
        steps = server.summary["total_steps"]

    with Running(
        "serve", "--port", 0, "--out", "run", "--resume", "--episodes", 1, "--set", "game.silent_seconds=99"
    ) as server:
        port = port_of(server)
        left, right = mean_action(port)
        assert left < -0.3 < 0.3 < right
        example = [sys.executable, REPOSITORY / "examples/socket_client.py", "--port", str(port), "--episodes", "1"]
        printed = subprocess.run(example, check=True, capture_output=True).stdout
        assert server.wait() == 0
        assert server.summary["scores"] == [pytest.approx(float(printed), abs=0.5)]
        assert server.summary["total_steps"] == steps + 1 + 200


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--algo", "dqn"], "Use --algo ppo or --algo a2c"),
        (["--preset", "spatial-dqn"], "Use --algo ppo or --algo a2c"),
        (["--set", "actions=a"], "--set game.actions="),
        (["--set", "game.action=a"], "Did you mean 'actions'"),
        (["--resume"], "holds no checkpoint"),
        (["--port", 70000], "1 to 65535"),
        ([], "in use"),
    ],
)
def test_mistakes_are_refused_before_anything_starts(capsys, monkeypatch, arguments, message):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, error = screenbot(capsys, monkeypatch, "serve", "--port", taken.getsockname()[1], *arguments)
    assert status == 2 and message in error
    assert not list(Path().iterdir())


def test_only_loopback_goes_without_a_warning():
    assert [exposure_warning((host, 1)) for host in ("127.0.0.1", "127.8.8.8", "::1")] == [None] * 3
    assert all("no authentication" in exposure_warning((host, 1)) for host in ("0.0.0.0", "::", "192.0.2.1"))
