"""The typed sample and what is computed from it: decisions, estimates, comparisons, draws and plans."""
