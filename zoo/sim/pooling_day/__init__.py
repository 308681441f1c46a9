"""The NeurADP benchmark: a whole day of pooling by general insertion, in which every request has deadlines."""
