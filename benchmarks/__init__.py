"""What the library is timed and tested against. None of it is installed with the package."""
