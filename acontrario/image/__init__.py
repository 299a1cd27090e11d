"""Reading and checking images, and measuring their rounding and noise."""
