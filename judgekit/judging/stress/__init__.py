"""Stress tests: how often a judge passes faults planted in the user's items. They warn, and never admit."""
