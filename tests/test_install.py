"""The installer's choice of torch, with stand-ins for NVIDIA's tool and for PyTorch's index."""

import socket
import sys
from pathlib import Path

import pytest

from scripts import install


@pytest.fixture
def computer(monkeypatch, tmp_path):
    def make(system, cards=None):
        for name in install.PIP_SOURCES:
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("PATH", str(tmp_path))
        if cards:
            tool = tmp_path / "nvidia-smi"
            tool.write_text(f"#!/bin/sh\necho '{cards}'\n")
            tool.chmod(0o755)
        monkeypatch.setattr(install, "sys", type("System", (), {"platform": system, "exit": sys.exit}))

    return make


@pytest.mark.parametrize(
    ("system", "cards", "build"),
    [
        ("linux", None, "cpu"),
        ("linux", "8.9, 580.65.06", None),
        ("linux", "6.1, 580.65.06", "cpu"),  # a GTX 10xx, for which CUDA 13 has no kernels
        ("linux", "8.6, 535.183.01", "cpu"),
        ("linux", "NVIDIA-SMI has failed", "cpu"),
        ("win32", None, None),
        ("win32", "6.1, 581.15\n7.5, 581.15", "cu130"),
        ("darwin", None, None),
    ],
)
def test_cuda_is_fetched_only_for_a_card_that_can_use_it(computer, system, cards, build):
    computer(system, cards)
    assert install.torch_build() == build


def test_the_users_own_index_is_respected(computer, monkeypatch):
    computer("linux")
    monkeypatch.setenv("PIP_INDEX_URL", "http://127.0.0.1/simple")
    assert install.torch_build() is None


def test_an_index_that_cannot_be_reached_does_not_stop_the_install(capfd):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        install.install_torch(Path(sys.executable), "torch==0.0.1", f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert "pip's usual build is taken" in capfd.readouterr().err


def test_an_intel_mac_is_told_why_it_cannot_install(computer, monkeypatch):
    computer("darwin")
    monkeypatch.setattr(install.platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(sys, "argv", ["install.py"])
    with pytest.raises(SystemExit, match="Intel Macs"):
        install.main()
