"""The commands of `evoweb`, one module each, imported only when they are run."""
