"""Splitting a population into islands that exchange migrants."""
