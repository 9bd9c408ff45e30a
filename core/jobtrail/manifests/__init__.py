"""What a manifest holds, and what is added to it. No I/O."""
