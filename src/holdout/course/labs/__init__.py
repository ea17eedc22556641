"""A lab: what is in it, releasing it without its secrets, and handing it out."""
