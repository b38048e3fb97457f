"""Values as styled rows. Nothing here knows of a screen."""
