"""Learners, and the methods that combine them."""
