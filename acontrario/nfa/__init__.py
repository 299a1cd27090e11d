"""What any a contrario detector needs: tail probabilities, maximal runs and exclusion."""
