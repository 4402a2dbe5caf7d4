"""The form for a spec, generated from the engine's settings classes.

Inputs are named by dotted spec keys. `reading` turns what was posted into a spec that holds only
what the user set, and `layout` turns such a spec into controls, with defaults as placeholders.
"""
