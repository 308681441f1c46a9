"""The pooling views and networks of releases 0.1 and 0.2. Saved weights depend on every number here."""
