"""Results as text, JUnit, Markdown and HTML. Text from a run is never markup."""
