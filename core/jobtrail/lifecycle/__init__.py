"""The life of a wait, from finding or submitting its workloads to cleaning up. Read `phases` first."""
