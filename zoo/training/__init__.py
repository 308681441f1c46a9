"""One Lightning fit, from a resolved config to a model folder."""
