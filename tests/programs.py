"""Run a user's program in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = str(Path(__file__).parents[1])


def start_python(source, folder, **environment):
    """The program itself imports nothing from `folder`, just as the installed command."""
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": folder}
    environment = os.environ | {"PYTHONPATH": ROOT} | environment
    return subprocess.Popen([sys.executable, "-P", "-c", source], env=environment, **settings)


def run_python(source, folder, **environment):
    """Return what it printed. It must succeed."""
    process = start_python(source, folder, **environment)
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return output
