"""Formulas in a table's own units: simplified, evaluated, printed and exported."""
