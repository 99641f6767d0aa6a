"""Words that carry grammar and no subject."""

_WORDS = """
a about above after again against all also am an and another any anyone anything are as at
be because been before being below between both but by ca can cannot could did do does doing done
down during each either else ever every few for from further had has have having he her here hers
herself him himself his how however i if in into is it its itself just let may me might more most
much must my myself neither no nor not now of off ok okay on once only onto or other others our ours
ourselves out over own please quite rather really same shall she should so some something such than
that the their theirs them themselves then there these they this those though through to too under
until up upon us very via was we were what whatever when where whether which while who whom whose
why will with within without wo would yes yet you your yours yourself yourselves
"""
STOPWORDS = frozenset(_WORDS.split())

# What tantivy's lists lack: question words, and the forms in which people ask for things.
_MORE = {
    "german": """
    bitte danke darf eigentlich gerne geht gibt ja kannst könnte könnten könntest mal möchte müssen
    nein schon sollen sollten wann warum wer weshalb wieso wofür womit wurde wurden
    außerdem beim danach deshalb dafür davon etwa genau gerade immer kein mehr nie trotzdem vorher
    """,
    "spanish": """
    cómo cuál cuáles cuándo cuánto debe dónde favor gracias hace hacer hacemos podemos podrías puede
    puedes puedo quién quiero ser tan va
    además ahora aquí así aún cada cualquier después entonces luego mientras nunca siempre todavía
    """,
    "french": """
    comment combien dois doit faire fait faut merci où oui peut peux plaît plus pourquoi pouvez
    pouvons quand quoi si très veux être avoir ça a
    alors après aussi autre avant bien chaque comme depuis donc déjà encore entre ici jamais
    maintenant parce pendant sans sous toujours tous tout toute toutes trop
    """,
    "portuguese": """
    deve faz fazer favor obrigada obrigado onde pode podemos poderia porque posso quais quanto quero
    ser sim ter tão é
    agora ainda antes aqui assim cada desde durante então nunca qualquer sempre sobre todos tudo
    """,
    "russian": """
    каким какие какое каком какую могу можешь можете наш наша наше наши нужно откуда очень
    пожалуйста почему сколько спасибо хочу это эта эти
    будем каждая каждого каждой каждый которая которые который поэтому также
    """,
}
MORE_STOPWORDS = {language: frozenset(words.split()) for language, words in _MORE.items()}
