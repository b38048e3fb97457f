"""Lists of messages, as model APIs and agent frameworks write them, and logs of the requests that carry them."""
