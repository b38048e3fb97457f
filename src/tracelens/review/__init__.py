"""What people make of the flags: the store, tags, queues, agreement and the judge audit."""
