"""What the detectors return."""
