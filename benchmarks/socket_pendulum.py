"""Four example clients teach `screenbot serve` Pendulum-v1, and then one plays with the mean action.

From the repository's root: python -m benchmarks.socket_pendulum OUT EPISODES_EACH [flags for serve]
"""

import re
import signal
import subprocess
import sys
import threading
from pathlib import Path
from statistics import fmean

from benchmarks.curve_plot import plot_curve
from bot.store.run_folder import RunFolder

CLIENTS, TEST_EPISODES, WINDOW, GOAL = 4, 30, 40, -250


def client(port, *flags):
    command = [sys.executable, "examples/socket_client.py", "--port", port, *flags]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def main(out, episodes, *flags):
    command = [sys.executable, "-m", "bot", "serve", "--port", "0", "--out", out, *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(found[1] for line in server.stderr if (found := re.match(r"Listening on .*:(\d+)", line)))
            threading.Thread(target=sys.stderr.writelines, args=(server.stderr,), daemon=True).start()
            for each in [client(port, "--episodes", episodes) for _ in range(CLIENTS)]:
                each.communicate()
            tested = client(port, "--episodes", str(TEST_EPISODES), "--no-explore").communicate()[0].split()
        finally:
            server.send_signal(signal.SIGINT)
            server.wait()
    print(f"Mean action, at the end: {fmean(map(float, tested)):.0f}.")
    describe(Path(out))


def describe(run):
    played = [episode for episode in RunFolder(run).episodes() if episode["explored"]]
    means = [fmean(each["score"] for each in played[end - WINDOW : end]) for end in range(WINDOW, len(played) + 1)]
    reached = next((played[index + WINDOW - 1] for index, mean in enumerate(means) if mean >= GOAL), None)
    print(f"The mean of {WINDOW} episodes reached {GOAL}:", reached and f"{reached['step']:,} steps")
    print(f"First: {means[0]:.0f}. Best: {max(means):.0f}. Last: {means[-1]:.0f}.")
    steps = [each["step"] for each in played[WINDOW - 1 :]]
    references = {"untrained": means[0], "goal": GOAL}
    plot_curve("socket-ppo", steps, means, references, title="Pendulum-v1, four clients", ylabel="mean return")


if __name__ == "__main__":
    main(*sys.argv[1:])
