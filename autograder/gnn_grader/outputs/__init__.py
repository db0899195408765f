"""What people get: the handout, the Formgrader's notebooks, feedback, the report and grade sheets."""
