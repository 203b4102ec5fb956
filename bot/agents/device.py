"""Where and how torch computes."""

import torch

from bot.core.errors import UserError


def choose_device(name: str) -> str:
    """For "auto": CUDA or MPS when present, and otherwise the CPU."""
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if torch.cuda.is_available() else []
    present = ["cuda", *present] if present else []
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if name.lower() == "auto":
        return present[0]
    if name.lower() not in present:
        raise UserError(f"--device: torch finds no {name!r} on this computer. Choose from: auto, {', '.join(present)}.")
    return name.lower()


def configure_torch() -> None:
    """Call once in each process. The networks are too small to gain from threads, and the game needs a core."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
