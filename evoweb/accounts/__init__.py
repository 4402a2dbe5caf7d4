"""Who may come in: sign-in links and API tokens."""
