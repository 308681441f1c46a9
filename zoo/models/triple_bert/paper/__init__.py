"""Triple-BERT as published, with the stage 1 of its authors' code. It shares only layers with our version."""
