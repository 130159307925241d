#!/usr/bin/env python
"""Django's usual commands. An installed copy has them as `corotriage manage`."""

import sys

from triage.site.startup import manage

if __name__ == "__main__":
    manage(sys.argv)
