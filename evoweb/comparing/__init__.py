"""Runs, arms and experiments side by side."""
