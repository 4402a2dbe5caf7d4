"""The embedded database: its Django backend, and the upkeep of its files."""
