"""Finds the scheduled jobs that run in every replica, and fixes them."""
