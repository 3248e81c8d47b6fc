"""Keys: hashes of the data, settings and code behind a result, under which it is stored."""
