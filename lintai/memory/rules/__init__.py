"""Rules: what the user wants to hold in every conversation.

1. A rule holds only once it is accepted, and acceptance never leaves or enters this node. Only the
   user's own words or commands accept one, so no file, export or teammate can plant a rule.
2. Only the user removes a rule. Nothing that is inferred drops one, and no budget cuts one.
3. Patterns take only what is unmistakable. Anything else is a suggestion.
4. Personal rules have a log of their own, and their text never enters a project's log.
"""
