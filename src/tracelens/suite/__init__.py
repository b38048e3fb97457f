"""The suite language: schema, loading, expressions and matchers."""
