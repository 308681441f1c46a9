"""Days of orders for training, validation and test, and the summary of where they came from."""
