"""Requests that need much memory are answered by a few child processes, not by the site's own."""
