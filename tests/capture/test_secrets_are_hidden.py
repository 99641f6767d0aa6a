import json
import re
import string
import uuid

import pytest

from lintai.capture.redaction.labelled import CONTEXTS
from lintai.capture.redaction.positions import CALLS, COMMANDS
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.redaction.vendors import VENDOR_TOKENS
from lintai_projections.language.patterns import lazy_pattern
from tests.capture.made_up import HEX, armour, chars, key_rows, leaks, pem, token

PREFIXES = """
sk- sk-ant-api03- sk-proj- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- AIza
GOCSPX- ya29. xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp- sk_live_ sk_test_ rk_live_ rk_test_
whsec_ npm_ hf_ gsk_ r8_ pypi-Ag dckr_pat_ dop_v1_ doo_v1_ shpat_ shpss_ shpca_ sq0atp- sq0csp-
lin_api_ ntn_ ATATT sbp_ sb_secret_ tskey- glsa_ hvs. dp.pt. dp.st. AGE-SECRET-KEY- xai- pplx-
sntrys_ sntryu_ PMAK- figd_ nvapi- ABSK bedrock-api-key- glcbt- glffct- glft- glimt- glagent- gloas-
glsoat- GR1348941 ops_eyJ atlasv1. fo1_ fm1a_ fm1r_ fm2_ pscale_tkn_ pscale_oauth_ pscale_pw_ pul-
rubygems_ sgp_ shippo_live_ shippo_test_ squ_ sqp_ sqa_ NRJS- NRAK- NRII- FLWSECK_TEST- sm_aat_
sm_pat_ sm_sat_ sha256~ xoxo-
"""
UPPER = string.ascii_uppercase + "234567"
TOKENS = {prefix: prefix + token(40) for prefix in PREFIXES.split()} | {
    "AKIA": "AKIA" + chars(16, UPPER),
    "ASIA": "ASIA" + chars(16, UPPER) + "," + token(40),
    "ABIA": "ABIA" + chars(16, UPPER),
    "A3-": "-".join(["A3", *(chars(count, UPPER) for count in (6, 11, 5, 5, 5))]),
    **{
        f"access-{stage}-": f"access-{stage}-{uuid.UUID(chars(32, HEX))}"
        for stage in ("sandbox", "development", "production")
    },
    "SG.": f"SG.{token(22)}.{token(43)}",
    "dapi": "dapi" + chars(32, HEX),
    "eyJ": f"eyJ{token(30)}.eyJ{token(900)}.{token(43)}",
    "sk- of any length": "sk-" + token(5000),
}
AROUND_TOKENS = ["use § here", "(§)", '{"a":"x\\n§","b":1}', "İİ 密钥§。", "?x=1%3D§&y", "done.§."]

# The secret stands at the §.
PASSWORD_PLACES = [
    *r"""
DB_PASSWORD=§
export PGPASSWORD=§ && psql
export SMTP_PASS="§"
MYSQL_PWD='§' mysql shop
DB_PASSWORD_PROD=§
set ADMIN_PW=§
$env:DB_PASSWORD = "§"
docker run -e POSTGRES_PASSWORD=§ postgres
ENV DB_PASSWORD §
JWT_SECRET=§
password=§
password = §
password: §
Password: §
  db_password: "§"
- **Password:** §
**Password**: `§`
user: admin, password: §
spring.datasource.password=§
passphrase = '§'
password = '''§'''
{"password": "§", "user": "bob"}
{"password":"§"}
{'client_secret': '§'}
{\"password\": \"§\", \"user\": \"bob\"}
{\\\"password\\\":\\\"§\\\"}
{"env": "A=1\nDB_PASS=§\nB=2"}
{"name": "DB_PASSWORD", "value": "§"}
:password => "§",
'password' => '§',
password := "§"
const dbPassword: string = "§";
password: str = "§"
password = b"§"
config["password"] = "§"
connect(user="bob", password="§")
define('DB_PASSWORD', '§');
<password>§</password>
<db:Password><![CDATA[§]]></db:Password>
<add key="DbPassword" value="§" />
<user name="bob" password="§"/>
Server=db;User Id=sa;Password=§;Encrypt=true
Driver={x};Uid=sa;Pwd=§;Database=shop
host=db user=bob password=§ dbname=shop
jdbc:mysql://db/shop?user=bob&password=§&ssl=true
postgres://bob:§@db.example.com:5432/shop
redis://:§@localhost:6379
https://bob:§@example.com/@scope/package
smtp://bob@example.com:§@mail.example.com
see (mongodb+srv://bob:§@db.example.com/shop), then
curl -s -u bob:§ https://example.com
mysql -u root -p§ shop
sshpass -p § ssh db
docker login -u bob -p § example.com
redis-cli -h db -a § ping
deploy --password § --force
gh secret set STRIPE --body §
gh secret set STRIPE --repo acme/shop -b "§"
az keyvault secret set --vault-name shop --name db --value §
aws secretsmanager create-secret --name db --secret-string '§'
kubectl create secret generic db --from-literal=main=§
fly secrets set MAIN=§
vault kv put shop/db main=§
dotnet user-secrets set "Db:Main" "§"
echo -n "§" | gh secret set STRIPE
echo § | docker login -u bob --password-stdin
deploy --db-password=§ --force
CREATE USER bob IDENTIFIED BY '§';
ALTER ROLE bob WITH PASSWORD '§';
the password is §
The password is §.
my password is "§", keep it safe
The password is: §
the admin password was § and the user is bob
the password for the staging database is § for now
The wifi password is now §
the password is set to §
the passphrase is `§`
the password we use is §
Password [none]: §
const secret = process.env.JWT_SECRET || '§';
const password = process.env["DB_PASSWORD"] ?? "§"
password = os.getenv("DB_PASSWORD") or "§"
config("DB_PASSWORD", default="§")
psql -W ${DB_PASSWORD:-§}
sql.Open("mysql", "root:§@tcp(db:3306)/shop")
DSN=root:§@unix(/run/mysql.sock)/shop
sqlplus scott/§@orcl
jdbc:oracle:thin:scott/§@db:1521:orcl
sqlcmd -S db -U sa -P '§' -Q "select 1"
bcp shop.dbo.orders out orders.dat -U sa -P§
mariadb -u root -p§
mongosh -u root -p § shop
cqlsh db -u root -p §
ldapsearch -x -D cn=admin -w § uid=bob
ipmitool -U root -P § power status
mosquitto_sub -u bob -P § -t news
smbclient //nas/share -U bob%§
zip -r -P § all.zip shop
7z a -p§ all.7z shop
htpasswd -bc users.txt bob §
rabbitmqctl add_user bob §
net user bob § /add
ConvertTo-SecureString "§" -AsPlainText -Force
keytool -list -storepass § -v
keytool -genkey -keypass § -v
openssl pkcs12 -in a.p12 -passin pass:§
requirepass §
echo § | sudo -S apt update
echo 'bob:§' | sudo chpasswd
sudo -S apt update <<< "§"
db.example.com:5432:shop:bob:§
*:*:*:bob:§
requests.get(url, auth=('admin', '§'))
HTTPBasicAuth("admin", "§")
server.login("bob@example.com", "§")
DriverManager.getConnection("jdbc:mysql://db/shop?a=1,2", user(), "§");
new mysqli("localhost", "root", "§", "shop");
jwt.sign({ id: user.id, roles: ["a", "b"] }, '§', { expiresIn: '1h' })
user.set_password("§")
pymysql.connect("h","root","§","db")
MySQLdb.connect("h", "root", "§")
cx_Oracle.connect("scott","§","orcl")
net use Z: //srv/share /user:bob §
schtasks /create /tn job /ru bob /rp §
psexec -u bob -p § cmd
xfreerdp /u:bob /p:§ /v:srv
lftp -u bob,§ srv
cmdkey /add:srv /user:bob /pass:§
""".strip().splitlines(),
    "password: |\n  §\nuser: bob",
    "- name: DB_PASSWORD\n  value: §\n- name: OTHER",
    "pass\x00word=§",
    "the password is\xa0§\xa0for now",
    "\x1b[1mpassword\x1b[0m=§",
]
PASSWORDS = ["hunter22", "swordfish", "Tr0ub4dor&3x", "p@ss/w0rd!z", token(20)]
PLACES_OF_ODD_PASSWORDS = [
    "log in with password § please",
    "Enter passphrase for key '/home/bob/.ssh/id_ed25519': §",
    "[sudo] password for bob: §",
    "Enter PEM pass phrase: §",
    "I changed the password to § today",
    "machine example.com login bob password §",
    "the password's §",
    "password for the admin: §",
    "The password is:\n  §",
    "password for the db:\n§",
    "The password of the staging db is:\n\n```\n§\n```",
    "DB password:\n§",
    "log in to staging as admin / §",
    "Login: bob@example.com / §.",
    "creds: deploy:§",
    "the credentials for the db are `admin`/`§`",
    "username/password: bob/§",
    "| DB password | § |",
    "| Host | db |\n| **Password** | `§` |",
    "| User | Password | Role |\n|---|---|---|\n| bob | § | admin |",
    "§ is the root password",
    "and `§` is my password for staging.",
    "use `§` as the database password",
    "数据库密码是§，别告诉别人",
    "パスワードは§です",
    "Das Passwort ist §.",
    "пароль: §",
]
TOKEN_PLACES = r"""
API_KEY=§
export GITHUB_TOKEN=§
AWS_SECRET_ACCESS_KEY=§
aws_secret_access_key = §
aws configure set aws_secret_access_key §
SECRET_KEY_BASE=§
STRIPE_KEY=§
API_KEYS=§,other
PROJECT_TOKEN=§
RENDER_KEY=§
VAULT_SECRET_ID=§
API_KEY_OPENAI=§
apiKey: "§",
apikey: §
token: §
token = "§"
{"access_token":"§","expires_in":3600}
{"auth": "§"}
//registry.example.com/:_authToken=§
AccountName=shop;AccountKey=§;EndpointSuffix=example.com
https://example.com/v1?key=§&q=1
https://example.com/cb#access_token=§&state=1
https://example.com/a?sv=1&sig=§
https://example.com/a?X-Amz-Signature=§
https://§@example.com/shop.git
https://hooks.slack.com/services/§
https://discord.com/api/webhooks/§
https://acme.webhook.office.com/webhookb2/§
AWS Secret Access Key [None]: §
bot123456789:AA§
Authorization: Bearer §
authorization: basic §
Proxy-Authorization: §
curl -H "Authorization: token §" example.com
{"Authorization": "Bearer §"}
headers["Authorization"] = "Bearer §"
X-Api-Key: §
PRIVATE-TOKEN: §
Cookie: theme=dark; session=§
send Bearer § with it
deploy --api-key §
my API key is §
API key: §
the token is §.
the secret is §
use the token § for it
<apiKey>§</apiKey>
key: token=§
| API key | § |
§ is the API key.
""".strip().splitlines()


def assert_hidden(place, secret):
    redact = Redactor(by_look=False)
    text = redact("Before.\n" + place.replace("§", secret) + "\nAfter.")
    assert not leaks(secret, text), text
    assert text.startswith("Before.\n") and text.endswith("\nAfter.") and redact.count
    assert redact(text) == text


def test_every_vendor_prefix_has_an_example():
    hints = {hint for rule in VENDOR_TOKENS for hint in rule.hints}
    assert hints <= {prefix.lower() for prefix in TOKENS}


@pytest.mark.parametrize("prefix", TOKENS)
def test_a_vendor_token_is_hidden_wherever_it_stands(prefix):
    for place in AROUND_TOKENS:
        text = Redactor().name(place.replace("§", TOKENS[prefix]))
        assert text == place.replace("§", "[redacted]")


@pytest.mark.parametrize("place", PASSWORD_PLACES)
def test_a_password_is_hidden(place):
    for password in PASSWORDS:
        assert_hidden(place, password)


@pytest.mark.parametrize("place", PLACES_OF_ODD_PASSWORDS)
def test_a_password_that_is_no_word_needs_less_context(place):
    assert_hidden(place, "hunter22")


@pytest.mark.parametrize("place", TOKEN_PLACES)
def test_a_token_without_a_prefix_is_known_by_its_context(place):
    for secret in (token(), chars(34, HEX) + "a1b2c3", token(900)[: 250 if "@" in place else 900]):
        assert_hidden(place, secret)


@pytest.mark.parametrize("rule", CALLS, ids=lambda rule: rule.name)
def test_a_password_is_hidden_in_one_place_of_each_known_call(rule):
    arguments = ["host", "user", "'Hunter22'"]
    name = rule.name.removeprefix("argument of ")
    calls = [f"{name}({', '.join(arguments[skipped:])})" for skipped in range(3)]
    assert any("Hunter22" not in Redactor()(call) for call in calls)


WORDS = "ripple lunar cactus bronze velvet anchor pepper saddle mimic harbor walnut zebra"
UNUSUAL = [
    ('MNEMONIC="§"', WORDS),
    ("my seed phrase is § and I lost it", WORDS),
    ("Recovery phrase:\n§", f"{WORDS} {WORDS}"),
    ("EMAIL_HOST_PASSWORD=§", "qwhd zmxk plvt rbcy"),
    ("app password: §, for the mailer", "qwhd zmxk plvt rbcy"),
    ("WIFI_PASSWORD=§", "correct horse battery staple"),
    ("  password: §", "purple monkey dishwasher"),
    ("CVV: §", "7391"),
]


@pytest.mark.parametrize(("place", "secret"), UNUSUAL)
def test_a_secret_with_spaces_is_hidden_whole(place, secret):
    assert_hidden(place, secret)


@pytest.mark.parametrize("rule", [*CONTEXTS, *COMMANDS], ids=lambda rule: rule.name)
def test_every_context_rule_has_an_example(rule):
    places = (*PASSWORD_PLACES, *PLACES_OF_ODD_PASSWORDS, *TOKEN_PLACES)
    texts = [place.replace("§", token()) for place in places]
    texts += [place.replace("§", secret) for place, secret in UNUSUAL]
    assert any(lazy_pattern(rule.pattern, re.X).search(text) for text in texts)


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("the passphrase is § and the user is bob", "correct horse battery staple"),
        ('password: "§"', "correct horse battery staple"),
        ('{"password": "§", "a": 1}', 'ab\\"cdefgh'),
        ("DB_PASSWORD=§", "correct.horse.battery"),
        ("DB_PASSWORD=§", "my_secret_password"),
        ("DB_PASSWORD=§", "it's(a)long1"),
        ("DB_PASSWORD=§", "$2b$12$" + token()),
        ("password: §", "super-secret"),
        ("password=§", "123456"),
        ("password: §", "admin"),
        ("client_secret: §", "correct_horse_battery"),
        ('{"token": "§"}', "abcdefgh"),
        ("API_TOKEN=§", "plainword"),
        ("api_key=§", "abc123"),
        ("the PIN is §", "4821"),
        ("credentials: admin / §", "swordfish"),
        ("postgres://bob:§@db/shop", "123/abcdef"),
        ("api_key: §", "123e4567-e89b-12d3-a456-426614174000"),
    ],
)
def test_an_unusual_secret_is_hidden_whole(place, secret):
    assert_hidden(place, secret)


@pytest.mark.parametrize(
    "kept",
    [
        "Server=db;Password=§;Encrypt=true",
        "postgres://bob:§@db.example.com:5432/shop",
        "https://bob:§@example.com/@scope/package",
        '{"password":"§","user":"bob"}',
        "The password is §, and we use integer cents.",
        "a?password=§&user=bob",
        "PGPASSWORD=§ psql shop",
        "root:§@tcp(db:3306)/shop",
    ],
)
def test_what_stands_around_a_secret_is_kept(kept):
    assert Redactor()(kept.replace("§", "hunter22")) == kept.replace("§", "[redacted]")


ROWS = key_rows()
CUT_SHORT = "\n".join([armour("BEGIN"), *ROWS, ROWS[0][:9]])
KINDS = ["PRIVATE KEY", "EC PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"]
KEYS = {kind: pem(ROWS, kind) for kind in KINDS} | {
    "encrypted": pem(["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,00", "", *ROWS]),
    "on one row": pem(ROWS).replace("\n", " "),
    "with CRLF": pem(ROWS).replace("\n", "\r\n"),
    "in JSON": json.dumps({"private_key": pem(ROWS)}),
    "cut short": CUT_SHORT,
    "cut short in JSON": json.dumps(CUT_SHORT),
    "cut short and quoted": CUT_SHORT.replace("\n", "\n> "),
    "cut short before another": CUT_SHORT + "\n" + pem(ROWS),
    "PuTTY": "\n".join(["Private-Lines: 6", *ROWS, f"Private-MAC: {chars(40, HEX)}"]),
}


@pytest.mark.parametrize("form", KEYS)
def test_a_private_key_is_hidden(form):
    text = Redactor()(f"Here it is:\n{KEYS[form]}\nWhy does it fail?")
    assert not leaks("".join(ROWS), text)
    assert text.startswith("Here it is:\n") and text.endswith("\nWhy does it fail?")
    assert Redactor()(text) == text


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>x</private> b <PRIVATE>\ny\n</Private > c", "a § b § c"),
        ("a <private>x <private>y</private> z</private> b", "a § b"),
        ("a <private>x <private>y</private> z", "a §"),
        ("a <private>never closed", "a §"),
        ("a `<private>`x`</private>` b", "a `§` b"),
        ("a <pri\x00vate>x</private> b", "a § b"),
        ("a <private>" + "x " * 50_000 + "</private> b", "a § b"),
    ],
    ids=range(7),
)
def test_private_spans_are_hidden(text, kept):
    assert Redactor()(text, 200) == kept.replace("§", "[redacted]")
