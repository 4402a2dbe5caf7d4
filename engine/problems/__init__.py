"""Fitness functions."""
