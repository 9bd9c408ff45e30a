"""Every decision jobtrail makes. Snapshots, bytes and the time go in; there is no I/O."""
