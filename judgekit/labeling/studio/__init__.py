"""Labelling in Label Studio: its screen, its server, and the way of tasks there and of labels back."""
