"""Make .venv and install the pinned dependencies, unless they are there already. Arguments name extras."""

import hashlib
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"


def main(extras: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this runs before pip can check)
        sys.exit("clinnlp needs Python 3.11 or later. Name one like this: PYTHON=python3.11 scripts/start")
    recipe = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes() + bytes(ROOT)
    fingerprint = hashlib.sha256(recipe).hexdigest()
    stamp = VENV / "-".join(["installed", *extras])
    if stamp.exists() and stamp.read_text() == fingerprint:
        return
    print("Installing into .venv. The first time takes a few minutes.", file=sys.stderr)
    if not (VENV / "bin" / "pip").exists():
        venv.create(VENV, with_pip=True, symlinks=True)
    target = f".[{','.join(extras)}]" if extras else "."
    pip = [str(VENV / "bin" / "python"), "-m", "pip", "--quiet"]
    # Later versions of transformers bring it along, and 5.3 can't load a model beside it.
    subprocess.run([*pip, "uninstall", "--yes", "kernels"], capture_output=True)
    if subprocess.run([*pip, "install", "-c", "constraints.txt", "-e", target], cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_text(fingerprint)


if __name__ == "__main__":
    main(sys.argv[1:])
