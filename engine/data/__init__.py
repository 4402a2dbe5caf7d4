"""Tables: reading, typing, encoding and splitting."""
