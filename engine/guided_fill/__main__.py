import sys

from guided_fill.cli import main

sys.exit(main())
