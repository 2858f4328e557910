"""Real programs, as tests/programs checks them and bench/ times them."""
