"""jobtrail measured beside its peers, and soaked in faults, on the test cluster."""
