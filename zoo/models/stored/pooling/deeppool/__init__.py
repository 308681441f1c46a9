"""DeepPool (Al-Abbasi et al. 2019), as the Triple-BERT paper uses it."""
