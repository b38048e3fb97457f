"""What every screen is built from: the shell, pages, panes, keys and background jobs."""
