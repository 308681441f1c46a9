# List the published models with their scores.
#   dispatch-zoo models

name: null  # print this model's card instead
