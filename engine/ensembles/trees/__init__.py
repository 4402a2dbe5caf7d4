"""The kernels behind decision trees."""
