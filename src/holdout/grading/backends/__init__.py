"""Where jobs run: on this machine, on a worker, in a container or on a cluster."""
