import itertools
import uuid

import pytest

from lintai.capture.redaction.redactor import Redactor
from tests.capture.made_up import HEX, armour, chars, token

CODE = r"""
def login(user: str, password: str) -> Token:
def read(self, name, pwd=None):
def __init__(self, password: bytes):
password: Optional[str] = None
password: SecretStr
password: str | None = None
token = lexer.next()
token = tokens[i + 1]
token = "("
token = 'identifier'
if token == "secret":
if password is None:
max_tokens=4096
MAX_TOKENS=4096
"input_tokens": 1234567,
pad_token="<|endoftext|>"
eos_token = "endoftext1"
tokenizer = AutoTokenizer.from_pretrained("bert-base-uncased")
<Row key={item.id} token={token} />
<input type="password" name="password" />
sorted(rows, key=lambda row: row.at)
sorted(rows, key=len)
key = "user:1234:profile"
primary_key=True
api_key = os.environ["API_KEY"]
API_KEY = os.getenv("API_KEY", "")
API_KEY=process.env.API_KEY
API_KEY=$API_KEY
API_KEY=${API_KEY:-}
API_KEY=<your key>
API_KEY=your-api-key-here
API_KEY=
OPENAI_API_KEY=sk-...
TOKEN=$(cat token.txt)
TOKEN_URL=https://example.com/oauth2/token
PASSWORD_FILE=/run/secrets/db
PASSWORD_MIN_LENGTH=12
PWD=/home/dev/shop
password: ${{ secrets.DB_PASSWORD }}
password: "{{ vault_password }}"
password=********
password = input("Password: ")
password = getpass.getpass("Password: "), print("done")
self.password = password
connect(user=user, password=password)
connect(password=db_password, timeout=5)
login({ username, password: hashedPassword })
const token = await getToken();
const secret = config?.auth?.secret;
let token: Option<String> = None;
pub password: String,
fn verify(password: &str, key: PKey<Private>) -> bool {
Token::Ident(name) => self.token = Token::Eof,
token, err := jwt.Parse(raw)
Password string `json:"password"`
private String password = null;
$password = $_POST['password'];
@token = params[:token]
password VARCHAR(255) NOT NULL,
private_key: Ed25519PrivateKey
fields = ("password", "email")
data.get("token", "missing")
API_KEY = "api_key"
{"password": "Enter your password"}
{"password": true, "token": null}
credentials: 'include',
auth: required
id-token: write
first_pass = 120345
PASS: test_discount_rounds_half_up
author: Jonathan
keywords: memory, agents
monkey=banana123
Authorization: Bearer $TOKEN
Authorization: Bearer <token>
Authorization: Bearer YOUR_TOKEN
headers = {"Authorization": f"Bearer {token}"}
git@github.com:acme/shop.git
ssh://git@example.com:2222/acme/shop.git
git+ssh://git@example.com:acme/shop.git@v1.2
http://localhost:3000/@scope/package
http://127.0.0.1:8080/users?mail=bob@example.com
http://[::1]:5173/@vite/client
postgres://bob:${DB_PASSWORD}@db/shop
docker login --password-stdin example.com
mysql -u root -p shop
deploy --token TOKEN
mkdir -p build && git log -p main
pip install sk-learn-compatible-estimator
task-runner-configuration-file2024
npm_config_registry and hf_hub_download
TestHTTP2ServerPush_RejectsUTF8BOM and parseX509CertificateV3FromPEM
AbstractSingletonProxyFactoryBean.getObjectType
TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
numpy-2.1.3-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl
x86_64-unknown-linux-gnu/libz3.so.4.8
src/i18n/k8s/e2e/oauth2/s3_v4_sigv4.test.tsx
db/migrate/20240102150405_add_v2_idx_to_users.rb
claude-3-5-sonnet-20241022 and Qwen2.5-Coder-32B-Instruct-Q4_K_M.gguf
https://ja.example.org/wiki/%E6%9D%B1%E4%BA%AC%E9%83%BD%E5%BA%81
Donaudampfschifffahrtsgesellschaft, bezwzględność, xianzaijiuqushangban
at 1735689600123456789 and 2024 2025 2026 2027, id 4111111111111112
ratio = 0.4111111111111111
const secret = process.env.JWT_SECRET || config.secret
const name = process.env.KEY_NAME || 'default'
PASSWORD=${DB_PASSWORD:-$FALLBACK}
auth=(user, password) and HTTPBasicAuth("bob", os.environ["PW"])
server.login("user", "password")
jwt.sign({ id: user.id, role: "admin" }, secret, { expiresIn: "1h" })
sqlplus / as sysdba
sqlcmd -S db -U sa -P "$PW"
echo "$PW" | sudo -S true
dsn := "%s:%s@tcp(%s)/shop"
arn:aws:iam:*:shop:role:reader
docker run -p 127.0.0.1:5432:5432 postgres
mongod --port 27017 && mkdir -p data
""".strip().splitlines()
PROSE = """
The password is hashed with bcrypt.
The password is stored in the vault, and the token is sent in a header.
The password is wrong.
My password is too short.
If the password is incorrect, return 401.
The password is at least 12 characters long.
The password is case-sensitive.
The password for each user is salted.
The password should be mandatory.
The password is SHA-256 hashed.
The password is `None` by default.
Send the password to the server.
Add a password reset flow with token expiry.
The token is valid for 15 minutes.
The token is `access_token` in the response.
The secret is patience.
The key is to keep it simple.
The key is `user_id`.
The API key is read from the environment.
The primary key is UUIDv7.
We use Bearer authentication.
Authorization: handled by the gateway.
Password: required
Log in with Google / OAuth2 or SAML2.0.
The login is src/login2.tsx, and the account is acme/shop2024.
The login is at localhost:3000, or login: https://example.com/v2
Credentials: username / password
Credentials are in ~/.aws/credentials.
Log in as admin / editor to see it.
login: auth.py:120
Argon2id is the password hash, and SHA-256 is the password digest.
It is the root password.
Bcrypt12 is the password hashing scheme.
gh secret set STRIPE --body "$STRIPE"
echo "$TOKEN" | docker login -u bob --password-stdin
Run gh secret set STRIPE to store it.
| password | string | The user's password |
| password | VARCHAR(255) | not null |
| `DB_PASSWORD` | required |
| Token | 128000 |
| Password reset | PR#1234x |
Token: expires hourly
Password: must be at least twelve characters
The seed phrase is shown once and then the user has to confirm each word again
Two-pass: summarize first
Add a repo secret: Settings > Secrets
| Secret | `MACOS_SIGN_P12` |
Use `password=` and `token=` in the query.
Pass the --token flag or the --password option.
The first pass is O(n), and all tests pass: 42 of them.
Wrap it in `<private>` to hide it.
修复用户身份校验，密码是必填的
""".strip().splitlines()
IDS = {
    "commit": chars(40, HEX),
    "short commit": "a1b2c3d",
    "SHA-256": f"sha256:{chars(64, HEX)}",
    "UUID": str(uuid.UUID(chars(32, HEX))),
    "integrity": f"sha512-{token(86)}==",
}
AROUND_IDS = [
    "§",
    "Fixed the token refresh in §.",
    "git checkout §",
    "revision=§",
    '{"id": "§"}',
    "cache_key: §",
    "Idempotency-Key: §",
    "password_hash_commit = §",
    "key_id: §",
    "https://example.com/acme/shop/commit/§",
    "image@sha256:§",
]
BLOCKS = [
    f"The SHA-256 of the archive is {chars(64, HEX)}.",
    f"{chars(64, HEX)}  shop-1.2.tar.gz",
    f"git show {chars(64, HEX)}",
    f"example.com/shop v1.2.0 h1:{token(43)}=",
    f"example.com/shop v0.0.0-20240102150405-{chars(12, HEX)}",
    f"git diff {chars(40, HEX)}..{chars(40, HEX)}",
    f"/var/folders/gz/{chars(30, HEX + 'qxz')}/T/shop.log",
    f"A key file starts with {armour('BEGIN')} and then the key.",
    "if not password:\n    raise ValueError",
    "secret:\n  name: shop\n  key: tls.crt",
    "API_KEY=\nDEBUG=1",
    "Change the password for the db:\n1. Open the console.",
    "Rotate the key for staging:\n```sh\n./rotate.sh\n```",
    "| Service | Token | Commit |\n|---|---|---|\n| api | expired | a1b2c3d4e5f6a7 |",
]


@pytest.mark.parametrize("text", [*CODE, *PROSE, *BLOCKS], ids=lambda text: text[:60])
def test_code_and_prose_survive(text):
    assert Redactor()(text) == text


# In an address, a string like an integrity hash is more likely a key.
PLACED = [
    (k, p) for k, p in itertools.product(IDS, AROUND_IDS) if k != "integrity" or "/§" not in p
]


@pytest.mark.parametrize(("kind", "place"), PLACED)
def test_ids_and_hashes_survive(kind, place):
    text = place.replace("§", IDS[kind])
    assert Redactor()(text) == text
