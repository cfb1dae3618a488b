"""Simulated pools, judges and sessions whose truth is known.

The tests run them a few times and assert; the benchmarks run them many times and print tables.
"""
