"""How a model's threads share the CPU."""

import os


def wait_passively() -> None:
    """Call before importing torch, whose threads otherwise spin, making a model ten times slower on a busy laptop."""
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
