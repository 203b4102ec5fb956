"""Finding the player in the pictures themselves, where background subtraction cannot pick it out."""
