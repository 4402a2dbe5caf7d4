"""Using a finished run's model: predictions and downloads."""
