"""Commands for whoever writes the labs: check, release, demo, data and init."""
