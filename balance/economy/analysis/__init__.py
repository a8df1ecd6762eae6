"""Questions about an economy, one a file."""
