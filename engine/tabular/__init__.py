"""Evolution on a table: splits, scores, and selection by information (Card and Mohan, 2006)."""
