"""What the user has done to stored data: saving, importing, moving and forgetting."""
