"""The solved lessons, executed, as a static site."""
