"""Tables from run folders alone."""
