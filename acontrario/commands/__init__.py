"""The command line and its batches."""
