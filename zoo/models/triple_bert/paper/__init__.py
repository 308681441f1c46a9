"""Triple-BERT with the stage 1 of its authors' code."""
