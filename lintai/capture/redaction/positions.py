"""Rules for passwords that are recognised by their position in a command, an address or a call."""

from lintai.capture.redaction import values
from lintai.capture.redaction.labelled import ONLY_QUOTED, value_pattern
from lintai.capture.redaction.pattern import Rule

# Maps each program to the pattern between its name and the password.
_OPTIONS = {
    "curl ": r""".{0,300}? (?<=[ ]) (?:-u|--user) [ =]? ["']? [^\s:]{1,100}+ :""",
    "mysql": r".{0,200}? [ ]-p",
    "mariadb": r".{0,200}? [ ]-p",
    "sshpass ": r"-p[ ]?",
    "login ": r".{0,200}? (?<=[ ]) -p[ ]",
    "redis-cli ": r".{0,200}? (?<=[ ]) -a[ ]",
    "sqlcmd ": r".{0,200}? (?<=[ ]) -P[ ]?",
    "bcp ": r".{0,200}? (?<=[ ]) -P[ ]?",
    "ipmitool ": r".{0,200}? (?<=[ ]) -P[ ]",
    "mosquitto_": r".{0,200}? (?<=[ ]) -P[ ]",
    "zip ": r"(?:-\w{1,9}[ ]){0,5}? -P[ ]",
    "7z ": r".{0,200}? (?<=[ ]) -p",
    "mongo": r"(?:sh|dump|restore|export|import)? [ ] (?=[-\"m]) .{0,200}? (?<=[ ]) -p[ ]",
    "cqlsh ": r".{0,200}? (?<=[ ]) -p[ ]",
    "ldap": r"(?:search|add|modify|delete|whoami|passwd) .{0,200}? [ ]-w[ ]",
    "smbclient ": r""".{0,200}? (?<=[ ]) -U[ ]? ["']? [^\s%]{1,100}+ %""",
    "htpasswd ": r"-(?=\w{0,5}b) (?: \w{0,5}n\w{0,5} | \w{1,6}+[ ]\S{1,200}+ ) [ ]\S{1,100}+ [ ]",
    "rabbitmqctl ": r"(?:add_user|change_password) [ ] \S{1,100}+ [ ]",
    "net user ": r"\S{1,100}+ [ ] (?![/*]) (?=\S{1,100}+[ ]/)",
    "net use ": r"""(?: .{0,200}? (?i:/u(?:ser)?:) (?:"[^"]{1,100}+"|\S{1,100}+) [ ]
        | .{0,20}? (?:"\\\\[^"]{1,200}+"|\\\\\S{1,200}+) [ ] (?=\S{1,100}+[ ](?i:/u)) )
        (?![/*&|>])""",
    "cmdkey ": r".{0,200}? [ ](?i:/pass:)",
    "schtasks ": r".{0,300}? [ ](?i:/r?p)[ ] (?![/*])",
    "psexec ": r".{0,200}? (?<=[ ]) -p[ ]",
    "freerdp ": r".{0,200}? (?<=[ ]) /p:",
    "lftp ": r""".{0,200}? (?<=[ ]) -u[ ]? ["']? [^\s,]{1,100}+ ,""",
    "sudo -S": r".{0,200}? <<<[ ]?",
    "ConvertTo-SecureString ": r"(?:-String[ ])?+ (?!-)",
    "storepass ": "",
    "-keypass ": "",
    "requirepass ": r"(?=\S{1,200}+(?:\n|\Z))",
    " pass:": r"(?: (?<=-pass(?:in|wd)[ ]pass:) | (?<=-passout[ ]pass:) | (?<=-pass[ ]pass:)"
    r"| (?<=-password[ ]pass:) )",
}
# Maps each function to the number of arguments before its password or key.
_ARGUMENTS = {
    "set_password": 0,
    "setPassword": 0,
    "hashpw": 0,
    "password_hash": 0,
    "bcrypt.hash": 0,
    "bcrypt.hashSync": 0,
    "auth=": 1,
    "auth = ": 1,
    "BasicAuth": 1,
    "DigestAuth": 1,
    "NtlmAuth": 1,
    "basic_auth": 1,
    "basicAuth": 1,
    ".auth": 1,
    "login": 1,
    "authenticate": 1,
    "Credential": 1,
    "Credentials": 1,
    "Credentials.basic": 1,
    "PasswordAuthentication": 1,
    "EmailAndPassword": 1,
    "simple_bind_s": 1,
    "createHmac": 1,
    "jwt.sign": 1,
    "jwt.verify": 1,
    "jwt.encode": 1,
    "jwt.decode": 1,
    "JWT.encode": 1,
    "JWT::encode": 1,
    "Oracle.connect": 1,
    "oracledb.connect": 1,
    "oci_connect": 1,
    "getConnection": 2,
    "pymysql.connect": 2,
    "MySQLdb.connect": 2,
    "pymssql.connect": 2,
    "ibm_db.connect": 2,
    "DBI->connect": 2,
    "odbc_connect": 2,
    "ldap_bind": 2,
    "ftp_login": 2,
    "FTP": 2,
    "FTP_TLS": 2,
    "mysqli": 2,
    "mysqli_connect": 2,
    "mysql_connect": 2,
    "new PDO": 2,
    "Sequelize": 2,
    "PlainAuth": 2,
    "create_user": 2,
    "create_superuser": 2,
}
_ARGUMENT = r"""(?: [^,()\[\]{}"'`] | "[^"\n]{0,300}+" | '[^'\n]{0,300}+'
    | [(\[{] (?: [^()\[\]{}] | [(\[{][^()\[\]{}]{0,100}+[)\]}] ){0,300}+ [)\]}] ){1,200}+ ,"""


def _literal(text: str) -> str:
    return "".join(c if c.isalnum() else f"[{c}]" for c in text)


def _option(program: str, between: str) -> Rule:
    pattern = f"{_literal(program)} {between} {value_pattern()}"
    return Rule(f"option of {program.strip()}", (program.lower(),), pattern, values.is_literal)


def _argument(function: str, before: int) -> Rule:
    pattern = rf"{_literal(function)} \( (?:{_ARGUMENT}){{{before}}} \s{{0,40}}+ {ONLY_QUOTED}"
    return Rule(f"argument of {function}", (f"{function.lower()}(",), pattern, values.is_passed)


COMMANDS = (
    *(_option(program, between) for program, between in _OPTIONS.items()),
    Rule(
        "piped into a command that asks for it",
        ("echo ", "printf "),
        rf"""(?:echo|printf) [ ] (?:-[ne][ ])?+ {value_pattern()} (?(quote)(?P=quote)) [ ]?\|[ ]?
            (?: sudo [ ] (?:-\w{{1,5}}[ ]){{0,3}}? (?:-[a-z]{{0,3}}S|--stdin)
              | (?:sudo[ ])? (?:chpasswd|passwd|kinit|su)\b )""",
        values.is_literal,
    ),
    Rule(
        "Oracle logon",
        ("sqlplus ", "expdp ", "impdp ", "sqlldr ", "oracle:thin:"),
        r"""(?: (?:sqlplus|expdp|impdp|sqlldr) [ ] (?:-\w{1,9}[ ]){0,3} (?:userid=)?
              | oracle:thin: )
            ["']? \w{1,60}+ / ["']? (?P<secret> [^\s"']{1,200}(?=["']?@) | [^\s"'`]{1,200}+ )""",
        values.is_literal,
    ),
    Rule(
        "Go's MySQL address",
        ("@tcp(", "@unix("),
        r"""(?: [^\s"'`]{0,200}? ["'`] )?? [^\s:"'`]{1,200}+ :
            (?P<secret> [^\s"'`]{1,200}? ) @(?:tcp|unix)\(""",
        values.is_literal,
        from_word_before=True,
    ),
    Rule(
        "row of .pgpass",
        (":5432:", ":5433:", ":6432:", ":6543:", ":25060:", ":*:"),
        r""":(?:\d{4,5}|\*): (?!\d{1,5}[:/\s]) [\w*.-]{1,63}+ : [\w*.@-]{1,63}+ :
            (?P<secret> [^\s"'`]{2,200}+ )""",
        values.is_pgpass,
    ),
)
# These rules are tried only where a bracket follows one of the function names.
CALLS = (
    *(_argument(function, before) for function, before in _ARGUMENTS.items()),
    # These cover the `connect` functions of all other libraries.
    *(
        Rule(
            "argument of connect",
            ("connect(", "connection("),
            rf"(?i:connect(?:ion)?) \( (?:{_ARGUMENT}){{{before}}} \s{{0,40}}+ {ONLY_QUOTED}",
            values.looks_like_password,
        )
        for before in (1, 2, 3)
    ),
)
