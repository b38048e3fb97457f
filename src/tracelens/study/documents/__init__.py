"""Reports as data, and that data as Markdown and HTML. Text in a document is never markup."""
