"""The pages about experiments, and what they post and fetch."""
