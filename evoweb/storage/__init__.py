"""Binary values of any size, on both databases."""
