"""The one generational loop and its selection schemes."""
