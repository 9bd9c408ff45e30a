"""What stands between a wait and its reader."""
