"""What tags become outside the store: files to merge, a list of specification gaps, and waivers."""
