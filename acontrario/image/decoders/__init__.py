"""One decoder for each family of image files. Each is imported only when such a file is met."""
