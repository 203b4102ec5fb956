"""Plays Pendulum-v1 through `screenbot serve`. Run several at once to learn sooner.

python examples/socket_client.py [--port 9876] [--episodes 100] [--no-explore]
"""

import argparse
import json
import socket

import gymnasium


def send(connection, message):
    body = json.dumps(message).encode()
    connection.sendall(b"%08d" % len(body) + body)  # in one write, or TCP may hold the second part back


def receive(replies):
    length = replies.read(8)  # a buffered read waits for all the bytes; recv() alone may return fewer
    if not length:
        raise ConnectionError
    return replies.read(int(length))


def play_episode(env, connection, replies):
    state, _ = env.reset()
    reward, done, total = 0.0, False, 0.0
    while True:
        send(connection, {"state": state.tolist(), "reward": float(reward), "done": done})
        reply = receive(replies)
        if done:  # the reply is 000
            return total
        torque = 2 * max(-1.0, min(1.0, json.loads(reply)["vertical"]))  # replies are not bounded
        state, reward, terminated, truncated, _ = env.step([torque])
        done, total = terminated or truncated, total + reward


def main():
    parser = argparse.ArgumentParser(description="Plays Pendulum-v1 through screenbot serve.")
    parser.add_argument("--port", type=int, default=9876)
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--no-explore", action="store_true", help="get the mean action, and teach nothing")
    arguments = parser.parse_args()
    env = gymnasium.make("Pendulum-v1")
    try:
        with socket.create_connection(("127.0.0.1", arguments.port)) as connection:
            replies = connection.makefile("rb")
            send(connection, {"explore": not arguments.no_explore})
            for _ in range(arguments.episodes):
                print(f"{play_episode(env, connection, replies):.0f}", flush=True)
    except ConnectionError:
        raise SystemExit(f"The server at port {arguments.port} has stopped, or was not started.") from None


if __name__ == "__main__":
    main()
