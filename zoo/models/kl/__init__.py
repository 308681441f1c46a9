"""Order-vehicle distribution matching (Zhou et al. 2019)."""
