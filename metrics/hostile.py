"""Worst-case inputs: pieces of text that start one of lintai's patterns but do not finish it."""

_DASHES = "-" * 5
_WORDS = """
key= key: :// ://a: ://a:@ " \\" ' ` <private> </private> - sk- sk-a- eyJ eyJ- eyJa. password="
password=\\" password=''' password> token=a. token=a( pass a A1 cookie:a=;a= --a- &sig= |password|
| <system-reminder> <a-hook <ide_a> <lint-ai-memory> </lint-ai-memory> <hook_context> \x1b[ \\
<USER_REQUEST> <user_input> <tool-use-id> 密码是 İ \ud83d a.b a/ a-b error Private-Lines: mysql
xoxb- @tcp( :*: login( login(a, jwt.sign({ x7Qz- 0123456789abcdef 4111 key|| seed: %3D
/ . .env .env. secrets/ lintai ; creds:a/ [redacted]
"""
TEXT_PIECES = [
    *_WORDS.split(),
    *(" ", "\n", "\r", "\0", "\n|", "password is ", "the password for a ", "a1b2c3 is the "),
    *("curl -u ", "Authorization: ", "Private-Lines: 1 ", "login to a ", "secret set ", "echo a "),
    *("env a=b ", "lintai forget ", "delete ", "Created At: ", "Exit Code: 1\n", "Tool execution "),
    *("<lint-ai-memory>\n> ", "*** Add File: ", "the user said: ", "User hints: <user_input>"),
    *("<teammate-message ", "<channel>\n", "<pasted_content>", "```", ' "a', "The a.\n\n", "a: "),
    f"{_DASHES}BEGIN PRIVATE KEY{_DASHES}",
    f"{_DASHES}BEGIN PRIVATE KEY{_DASHES}\nA: ",
]
_DATES = """
last this past the in on of ago a few 0 00 1 29 31 39 999 2024 2099 2024-02-30 2024/19/1 february
may sept. winter day days week weekend month years friday yesterday 上周 今天 ſept İn ٣
"""
DATE_PIECES = [*(f"{word} " for word in _DATES.split()), "1", "-", "T", ":", ",", "\n", "\ud83d"]
