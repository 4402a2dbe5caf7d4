"""Read-only links, the public gallery, and reports for those who cannot reach the site."""
