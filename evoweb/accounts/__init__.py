"""Who may come in: passwords, sign-in links, invitations and API tokens."""
