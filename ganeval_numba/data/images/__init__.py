"""Images in folders, zip files and arrays."""
