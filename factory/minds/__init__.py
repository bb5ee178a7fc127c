"""One file or folder for each mind, behind the Mind protocol."""
