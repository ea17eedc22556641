"""For whoever writes the labs: what check, demo, data and init do."""
