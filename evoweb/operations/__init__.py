"""Keeping a site running: its health, its disk, and its backups."""
