"""What lets a class share one server. The library needs none of it."""
