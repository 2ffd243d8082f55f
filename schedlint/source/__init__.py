"""Reads source files as facts, and resolves names, constants and calls across them."""
