"""Programs as trees in flat arrays. The operators know arities, never what a node means."""
