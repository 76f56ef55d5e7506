"""What `python/generate.py` makes of `a11y driver --describe`."""
