"""GABIL: rule sets as bit strings of variable length (De Jong, Spears and Gordon, 1993)."""
