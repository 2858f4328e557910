"""The sections of `make bench`, and what they share. See docs/performance.md."""
