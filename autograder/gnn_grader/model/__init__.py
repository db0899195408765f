"""The concepts that every stage shares: settings, a lesson, and a student's record with its final mark."""
