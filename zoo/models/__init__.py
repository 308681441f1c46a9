"""The learned methods, a folder each."""
