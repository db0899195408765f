"""Grade sheets: reading an LMS's own, and filling it in."""
