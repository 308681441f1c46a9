kind: csv  # metrics.csv in the run folder
