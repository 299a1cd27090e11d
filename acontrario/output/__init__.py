"""Results as files, matplotlib plots and pictures."""
