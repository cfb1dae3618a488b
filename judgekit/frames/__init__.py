"""The DataFrame edge: a table becomes a Sample, and a design becomes `jk_` columns."""
