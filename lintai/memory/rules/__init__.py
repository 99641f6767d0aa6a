"""Rules: instructions from the user that are injected into every conversation.

Read `rulebook.py` first: it reads, adds and removes rules. `rules_block.py` writes the injected
block, `quoting.py` checks a rule that an agent proposes, and `suggestions.py` lists possible rules.
`decisions.py` has what the user does with them, from the command line or the browser.

1. A rule is active only once it is accepted, and an acceptance counts only on the node that made
   it. Only the user's own words or commands accept a rule, so no file, export or teammate can plant
   one.
2. Only the user removes a rule. lintai never infers that a rule has ended, and never shortens one.
3. Patterns save only unmistakable rules automatically. Anything else becomes a suggestion.
4. Personal rules have their own log, and their text never enters a project's log.
"""
