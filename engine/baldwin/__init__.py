"""The Baldwin effect: individuals that learn during their lives, and what that does to genes."""
