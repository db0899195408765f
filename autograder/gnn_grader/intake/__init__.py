"""Takes a download into submitted/, and chooses the file to grade. None of a student's code runs here."""
