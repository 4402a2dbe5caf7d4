"""Genome types: how a whole population is created, crossed, mutated and shown."""
