"""vepcal measures how far missense predictors can be trusted against ClinVar."""

__version__ = "0.2.0"
