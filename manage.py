#!/usr/bin/env python
"""Django's entry point: every `clinnlp` command, and Django's own."""

import os
import sys

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "clinnlp.settings")
    execute_from_command_line(sys.argv)
