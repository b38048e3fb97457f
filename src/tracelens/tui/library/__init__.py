"""The runs that the app was opened on: finding, reading, evaluating and watching them."""
