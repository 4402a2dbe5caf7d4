"""Uploaded tables: storing, previewing, re-reading and deleting them."""
