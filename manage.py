#!/usr/bin/env python
"""The same command as `evoweb`."""

from evoweb.cli import main

if __name__ == "__main__":
    main()
