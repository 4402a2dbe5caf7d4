"""Experiments and their runs: what is stored, what users can do, and the pages."""
