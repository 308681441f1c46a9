"""Fair comparison of policies: paired episodes, intervals and the report."""
