"""Lowers Java."""
