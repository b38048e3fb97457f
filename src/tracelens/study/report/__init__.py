"""`report`: the figures of a study, and the document that tells them."""
