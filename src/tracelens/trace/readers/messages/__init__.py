"""Lists of messages, as model APIs and agent frameworks write them, and logs of the requests that carry them."""

FORMATS = (
    *("anthropic-messages", "bedrock-converse", "gemini", "genai-messages", "google-adk", "langchain"),
    *("openai-chat", "openai-responses", "pydantic-ai", "vercel-ai"),
)
"""The names of the dialects, for those who need not load them."""
