"""The thresholds to grade by, which genes they apply to, and their export."""
