"""Real agent clients against a scripted model, with a throw-away home and no network.

A client is a module here: how to point it at the model, and how to speak its model's protocol.
"""
