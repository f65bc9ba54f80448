"""Changes to stored data: correcting, importing, exporting, erasing and upgrading it."""
