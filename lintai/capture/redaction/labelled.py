"""Rules for secrets that are recognised by a label, such as `password=`."""

from lintai.capture.redaction import values
from lintai.capture.redaction.pattern import JUDGED_CHARS, Rule

_QUOTE = r"""\\{0,3}["'`]"""  # Escaped in JSON inside JSON.
# Matches up to the closing quote or the end of the row. Only a triple quote can span rows.
_QUOTED = r"""(?: (?!(?P=quote)) (?: \\. | . | (?(triple)\n|(?!)) ) )++"""
# Ends before the next field of a query or a connection string, and before closing punctuation.
_BARE = rf"""(?:
    (?! [;&][\w\ ]{{1,30}}= | \\[nr] | </ ) [^\s"'`，。、；] | (?<=\w\w)["'`](?=\w)
){{1,{JUDGED_CHARS}}} (?<![,;:.)}}\]\\])"""


def value_pattern(bare: str = _BARE) -> str:
    opening = rf"""(?: [bru]? (?P<quote> (?P<triple>"{{3}}|'{{3}}) | {_QUOTE} ) )?+"""
    return rf"{opening} (?P<secret> (?(quote) {_QUOTED} | (?:{bare}) ) )"


ONLY_QUOTED = value_pattern("(?!)")
NAME_HINTS = ("pass", "pw", "secret", "token", "cred", "auth", "key")
_NAME = r"(?P<name> [A-Za-z0-9_-]{2,40}+ )"
_GAP = r"[\ \t]{0,40}+"
_TYPE = r"(?: :\ ?&?(?i:str|string|final)\b (?=\ ?=) )?+"
_SPOKEN_NAME = r"""(?: (?<![a-z]) | (?<=api) ) (?P<name>
    pass(?:word|wd|phrase|code)? | pwd? | pin | secret | token | key )"""
# The value may also be in a code block of its own.
_NEXT_ROW = r"[ ]{0,4}+ \n{1,2}+ (?: ```\w{0,10}+\n )?+ [ ]{0,8}+"
_IN_BRACES = r"[^\s{}]{1,200}+ (?=\})"
_SPOKEN_HINTS = ("pass", "pw", "pin ", "secret", "token", "key")
# Lower-case words up to the end of the clause, which may be a passphrase.
_PHRASE = r"""[A-Za-z]{1,40}
    (?: [ ] (?!(?:and|but|for|on|in|at|so|if|now|by|to|or|as|with)\b) [a-z]{1,20} ){3,11}+
    (?![\w@-])"""

CONTEXTS = (
    Rule(
        "password in a URL",
        ("://",),
        r"""://(?P<user> [^\s/:\["'<>]{0,100}+ ) :
            (?P<secret> (?:(?!://)[^\s"<>]){1,300} (?<!/) | [^\s"<>@]{1,300}+ )
            @ (?!sha256:) (?=[\w\[${/-])""",
        values.is_url_password,
    ),
    Rule(
        "token in a URL",
        ("://",),
        r"://(?P<secret> [\w.~-]{20,300}+ ) (?: :x-oauth-basic | : )? @",
        lambda match: values.is_opaque(match["secret"]),
    ),
    Rule(
        "webhook",
        ("://",),
        r"""://(?: hooks\.slack\.com/\w{1,20} | discord(?:app)?\.com/api/webhooks
                | [\w-]{1,63}\.webhook\.office\.com/webhookb2 )
            /(?P<secret> [\w/@-]{20,} )""",
    ),
    Rule("Telegram bot", (":aa",), r"(?<=\d{8}) : (?P<secret> AA[\w-]{30,} )"),
    Rule(
        "signed URL",
        ("sig=", "signature="),
        r"(?i) (?<=[?&;-]) sig(?:nature)? = (?P<secret> [\w%+/=.-]{16,} )",
    ),
    Rule(
        "authorization header",
        ("auth",),
        rf"""(?i) authorization (?:{_QUOTE})? \]? {_GAP} (?:=>|[:=,]) {_GAP} (?:{_QUOTE})?
            (?: (?P<scheme> bearer|basic|token|digest|negotiate|ntlm|api-?key|bot ) [ ]{{1,8}} )?+
            (?P<secret> [\w.~+/=:|-]{{4,{JUDGED_CHARS}}} ) (?<![.:])""",
        values.is_credential,
    ),
    Rule(
        "bearer token",
        ("bearer ",),
        rf"(?i) \b bearer [ ]{{1,8}} (?P<secret> [\w.~+/=-]{{12,{JUDGED_CHARS}}} ) (?<!\.)",
        lambda match: values.is_opaque(match["secret"]),
    ),
    Rule(
        "cookie header",
        ("cookie",),
        r"""(?i) \b cookie ["']? : [ ]? ["']? [\w.-]{1,100}+ = (?![$<{\[])
            (?P<secret> [^\s"'`;\\]++ (?: ;[ ]?[\w.-]{1,100}+=[^\s"'`;\\]*+ )*+ )""",
    ),
    Rule(
        "secret option",
        ("--",),
        r"""--(?:[a-z]{1,20}-){0,3}? (?:password|passphrase|pass|token|secret|(?:api|secret)-?key)
            [ ] (?!-)"""
        + value_pattern(),
        values.is_option,
    ),
    Rule(
        "SQL",
        ("identified ", "pass"),
        rf"""(?i: identified [ ] (?:with[ ]\w{{1,40}}[ ])? by | \bpassword )
            [ ] (?=') {ONLY_QUOTED}""",
        values.is_literal,
    ),
    Rule(
        "assignment",
        NAME_HINTS,
        rf"""{_NAME} (?:{_QUOTE}|\*\*)? \]? {_TYPE}
            (?: [ ]\[[^\]\n]{{0,40}}+\] (?=:) )?+  # A prompt's default, as in `Key [None]:`.
            (?P<sign> {_GAP} (?: => | [:?]= | =(?!=) | :(?![:/]|-[$}}]) | ： )
                      (?:\*\*(?=[ ]))? {_GAP} (?: [|>]-?\n {_GAP} )? )  # A block in YAML.
            {value_pattern()}""",
        values.is_assigned,
    ),
    Rule(
        "value with spaces",
        ("pass", "pw", "secret"),
        rf"""{_NAME} (?:\*\*)? (?P<sign> {_GAP} [:=] (?:\*\*)? {_GAP} )
            (?P<secret> [a-z]{{4}} (?:[ ][a-z]{{4}}){{3}} (?=[\s.,;`]|\Z)  # As Google shows one.
                      | [^\W_]{{1,40}}+ (?:[ ][^\W_]{{1,40}}+){{1,11}}+ !? (?=[ ]*+(?:\n|\Z)) )""",
        values.is_spaced,
    ),
    Rule(
        "recovery phrase",
        ("mnemonic", "seed", "recovery", "backup phrase"),
        r"""(?i: mnemonic | seed | recovery | backup ) (?i: [ _-]? (?:phrase|words) )?+
            (?: [ ](?:is|are) )?+ [\s"'`*:=(\\]{1,12}+
            (?P<secret> [a-z]{3,8}+ (?: ,?\s[a-z]{3,8}+ ){11,23} ) (?![a-z])""",
        values.is_word_list,
    ),
    Rule(
        "card security code",
        ("cvv", "cvc"),
        r"""(?i) cv[vc]2? (?:[ ]is)? [ "':=]{1,5} (?P<secret> \d{3,4} ) (?!\w)""",
    ),
    Rule(
        "default value",
        NAME_HINTS,
        rf"""{_NAME} (?:{_QUOTE})? [\])]?
            (?P<sign> [ ]?(?:\|\||\?\?|\?:)[ ]? (?={_QUOTE}) | [ ]or[ ] (?=["'])
                    | ,[ ]default[ ]?[=:][ ]? (?={_QUOTE}) | :- )
            {value_pattern(_IN_BRACES)}""",
        values.is_default,
        needs=("||", "??", "?:", ' or "', " or '", ", default", ":-"),
    ),
    Rule(
        "XML element",
        NAME_HINTS,
        rf"""{_NAME} (?P<sign>) (?P<quote> > ) (?:<!\[CDATA\[)?+ (?=[^<\n]{{1,2003}}+</)
            (?P<secret> [^<\n]{{1,2000}}? ) (?:\]\]>)? </ [\w:.-]{{0,40}} (?P=name) >""",
        values.is_assigned,
    ),
    Rule(
        "name and value",  # Kubernetes, .NET settings, HAR files.
        NAME_HINTS,
        rf"""{_NAME} (?:{_QUOTE})? ,? \s{{1,40}}+ (?:{_QUOTE})? [vV]alue (?:{_QUOTE})?
            (?P<sign> [:=] ) {_GAP} {value_pattern()}""",
        values.is_assigned,
    ),
    Rule(
        "argument",
        NAME_HINTS,
        rf"{_NAME} {_QUOTE} (?P<sign> ,[ ]? ) {ONLY_QUOTED} (?=(?P=quote)\))",
        values.is_argument,
    ),
    Rule(
        "Dockerfile or AWS setting",
        ("env ", "configure set "),
        rf"(?: (?<![^\n])ENV | configure[ ]set ) [ ] {_NAME} (?P<sign>[ ]) {value_pattern()}",
        values.is_assigned,
    ),
    Rule(
        "stated in prose",
        _SPOKEN_HINTS,
        rf"""(?i: {_SPOKEN_NAME}
              (?: [ ](?:for|of|to|on|I|we) (?:[ ][\w@./'-]{{1,60}}+(?<!\.)){{1,4}}? )??
              (?: [ ](?:is|was|(?:will|should)[ ]be|has[ ]been) | ['’]s(?=[ ]\S{{0,40}}\d) )
              (?: [ ](?:now|still|just|actually|currently|(?:set|changed|reset)[ ]to) )?+ )
            :? [ ]{{1,8}} {value_pattern(f"{_PHRASE} | {_BARE}")}""",
        values.is_stated,
    ),
    Rule(
        "offered in prose",
        _SPOKEN_HINTS,
        rf"""(?i: {_SPOKEN_NAME} )
            (?: [ ](?:to|is|-) | s[ ]are
              | [ ](?:for|of|to|on) (?:[ ][\w@./'-]{{1,60}}+){{1,4}}? (?: : | (?<=[ ]is) ) )?+
            (?: (?: (?<=word) | (?<=is) | (?<=:) | (?=:) ) :?+ {_NEXT_ROW} | [ ]{{1,8}}+ )
            {value_pattern()}""",
        values.is_offered,
    ),
    Rule(
        "answer to a prompt",  # As in `Enter passphrase for key '~/.ssh/id': ...`.
        ("password ", "passphrase ", "pass phrase"),
        r"""(?i: (?P<name> pass[ ]?(?:word|phrase) ) )
            (?: [ ]?\([^()\n]{1,60}+\) | [ ]for[ ](?:\w{1,10}[ ])? '[^'\n]{1,200}+' )? :[ ]
            (?P<secret> \S{1,200}+ ) (?=[ ]*+(?:\n|\Z))""",
        lambda match: values.looks_like("password", match["secret"]),
    ),
    Rule(
        "stated before its name",
        (" is the ", " is my ", " is our ", " is your ", " is its "),
        r"""(?i) ["'`(*]{0,3}+ (?P<secret> [^\s"'`]+? ) ["'`)*]{0,3}+ [ ]is[ ] \w{2,4} [ ]
            (?: [\w'-]{1,20}[ ] ){0,3}? (?P<name> pass(?:word|phrase)|token|(?<=api[ ])key|secret )
            (?= [.,;:!)]?(?:\n|\Z) | [.,;!)][ ] | [ ](?:for|of|to|on|in|and|now|I|we|you)\b )""",
        values.is_offered,
        from_word_before=True,
    ),
    Rule(
        "user and password",
        ("login", "log in", "logged in", "sign in", "signed in", "cred", "account", "user"),
        r"""(?i) \b (?P<name> log(?:ged)?[ ]?in | sign(?:ed)?[ ]in | cred(?:ential)?s? | account
                    | user(?:name)?[ ]?(?:/|and)[ ]?pass(?:word)? ) (?:\*\*)?
            (?: [ ](?:details|info) )?+ (?: [ ](?:to|for|on|at) (?:[ ][\w@./'-]{1,60}+){1,4}? )??
            (?: (?:[ ](?:as|with|using|is|are))?+ :?+ (?:\*\*)?+ ) \s{1,4}+
            `? (?P<user> [\w@.+-]{2,60}+ ) `? (?P<sign> [ ]/[ ] | [/:] )
            `? (?P<secret> [^\s"'`]{1,200} ) (?<![,;:.)!?]) (?=[,;:.)!?`]{0,3}(?:\s|\Z))""",
        values.is_paired,
    ),
    Rule(
        "password after its user",  # By itself, "pass" is too often a verb.
        ("user", "login"),
        r"""(?i) \b (?:user(?:name)?|login) (?:[ ]is)?+ [ :=]{1,3}+ [^\s,;]{1,60}+
            [\s,;/|]{1,4}+ (?:(?:and|with)[ ])?+ (?:pass|pwd?) (?:[ ]is)?+ [ :=]{1,3}+ """
        + value_pattern(),
        lambda match: values.looks_like("password", match["secret"]),
        needs=("pass", "Pass", "PASS", "pw", "Pw", "PW"),
    ),
    Rule(
        "command that stores a secret",
        ("secret", "vault kv put "),
        r"""(?: secret[ ]set[ ] .{0,200}? (?<=[ ]) (?:--body|-b|--value) [ =]
              | secret-string [ =]
              | secret[ ]generic[ ] .{0,200}? --from-literal[ =] [\w.-]{1,60}+ =
              | (?: secrets[ ]set | vault[ ]kv[ ]put ) [ ] .{0,200}? (?<=[ ]) [\w.-]{1,60}+ =
              | (?<=user-)secrets[ ]set[ ] \S{1,100}+ [ ] )"""
        + value_pattern(),
        values.is_literal,
    ),
    Rule(
        "piped into a command that stores it",
        ("echo ", "printf "),
        r"(?:echo|printf) [ ] (?:-n[ ])?+"
        + value_pattern()
        + r"""(?(quote)(?P=quote)) [ ]?\|[ ]? [\w -]{0,60}?
            (?: secrets?[ ](?:set|put|create)
              | login[ ] .{0,100}? --(?:password-stdin|with-token) )""",
        values.is_literal,
    ),
    Rule(
        "offered before its name",
        ("use ",),
        r"""(?i) \b use [ ] ["'`]? (?P<secret> [^\s"'`]{1,200}+ ) ["'`]?
            [ ] (?:as|for) [ ] (?:\w{1,20}[ ]){0,3}? (?P<name> password|passphrase|token|key )\b""",
        values.is_offered,
    ),
    Rule(
        "stated in another language",
        ("pass", "contraseña", "пароль", "密码", "パスワード"),
        r"""(?i: passwort[ ](?:ist|lautet) | passe[ ](?:est|:) | contraseña(?:[ ]es|:)
               | пароль:? | 密码[是为:：]{1,2} | パスワード[は:：] ) [ ]?
            (?P<secret> (?=[A-Za-z]{0,40}[\d!@\#$%]) [!-~]{4,} ) (?<![.,])""",
        values.is_literal,
    ),
)
