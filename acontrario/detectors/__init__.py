"""One folder or file for each detector. None uses the insides of another."""
