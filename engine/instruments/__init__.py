"""What is measured at each step of the generational loop. Instruments only read."""
