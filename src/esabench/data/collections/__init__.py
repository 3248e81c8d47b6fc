"""Readers of collections: many series in one folder or zip, as their publisher ships them."""
