"""Which code and settings a result belongs to, and every key that is made of them."""
