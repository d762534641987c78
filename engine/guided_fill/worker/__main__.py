"""`python -m guided_fill.worker CONTACT_FILE`, as the plug-in starts it."""

import argparse
import os
import sys
from pathlib import Path

from guided_fill.worker.server import serve

parser = argparse.ArgumentParser(prog="python -m guided_fill.worker")
parser.add_argument("contact", type=Path, help="where to write the worker's address and key")
parser.add_argument("--idle", type=float, default=900, help="seconds without a fill after which to leave")
arguments = parser.parse_args()

if sys.platform != "win32":
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would put the photo on disk.

serve(arguments.contact, arguments.idle)
os._exit(0)  # An ordinary exit would wait for the threads of a cancelled fill.
