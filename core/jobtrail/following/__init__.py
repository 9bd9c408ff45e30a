"""The loop that joins the cluster to the decisions, as a stream of updates."""
