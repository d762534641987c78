#!/usr/bin/env python3
"""Install Guided High-Res Fill into GIMP 3. Run it again to upgrade or repair, and with --uninstall to remove it."""

import os
import sys

if __name__ == "__main__":
    # This file stays readable by any Python, so that an old one gets a sentence and not a syntax error.
    if sys.version_info < (3, 11) or sys.maxsize < 2**32:
        sys.exit(
            "Guided High-Res Fill needs a 64-bit Python, 3.11 or newer, and this is "
            + sys.version.split()[0]
            + ". Install one from python.org or with your package manager, and run install.py with that."
        )
    sys.path.insert(1, os.path.join(os.path.dirname(os.path.realpath(__file__)), "engine"))
    from installer.main import main

    sys.exit(main())
