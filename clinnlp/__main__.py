"""`python -m clinnlp` is the `clinnlp` command."""

from clinnlp.cli import main

main()
