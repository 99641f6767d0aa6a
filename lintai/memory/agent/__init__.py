"""Memory that an agent keeps on purpose: what the `memory.*` tools do, apart from MCP.

1. A write is one append, and is durable before it is answered.
2. Every field is bounded and redacted before it is stored. What cannot be is refused.
"""
