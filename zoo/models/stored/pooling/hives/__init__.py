"""HIVES (Jiang and Varakantham 2022): per-vehicle values, mixed within spatial clusters and then across them."""
