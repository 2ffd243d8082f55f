"""Lowers Kotlin."""
