# metrics.csv is written as well. Any argument of wandb.init can be added.
kind: wandb
project: dispatch-zoo
name: null  # null: the name of the run folder
id: null  # null: a new one
