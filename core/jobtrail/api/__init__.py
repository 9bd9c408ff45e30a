"""The public functions, and reading what a caller asks for."""
