#!/usr/bin/env python3
"""Guided High-Res Fill for GIMP 3. Run install.py to put it where GIMP finds it."""

import sys

from guided_fill_gimp.procedure import main

main(sys.argv)
