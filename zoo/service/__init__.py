"""`dispatch` and `reposition` over HTTP. It needs the extra `serve`."""
