"""Conditional expectation based value decomposition (Bose and Varakantham 2021)."""
