"""What each part of the demo did."""

ingested = "ingest    {items:,} simulated claims; in truth, a share of {truth:.3f} is unsupported"
judged = "judge     two simulated judges give their verdicts"
sampled = "sample    {step}: {drawn} drawn and labelled from the truth → {decision}"
