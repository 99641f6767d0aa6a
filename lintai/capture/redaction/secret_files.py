"""Recognises files whose purpose is to store secrets, such as `.env`."""

from functools import lru_cache

from lintai_projections.language.patterns import lazy_pattern

_SECRET = lazy_pattern(
    r"""(?xis) (?:^|/) (?:
    \.env (?: rc | [._-] (?! (?:.*\.)? (?:example|sample|template|dist) \Z ) [^/]* )?
  | \.(?: netrc | npmrc | pypirc | pgpass | my\.cnf | htpasswd | git-credentials | dockercfg
        | s3cfg | boto | vault[-_](?:token|pass\w*) | dev\.vars | \w+_history )
  | _netrc | kubeconfig | id_(?:rsa|dsa|ecdsa|ed25519) [^/]* | settings\.local\.json
  | (?: [^/]*[._-] | \. )? (?: secrets? | credentials? | passwords? )
        (?: (?:\.\w+)? \.(?:json|ya?ml|toml|ini|cfg|conf|properties|txt|xml|csv) )?
  | (?: client_secret | service[-_]?account ) [^/]* \.json
  | [^/]* \.(?: env | pem | key | p8 | p12 | pfx | ppk | jks | keystore | kdbx | gpg | asc | ovpn
              | keytab | tfvars(?:\.json)? | tfstate(?:\.backup)? | har )
  | \.(?: ssh | aws | gnupg | kube | secrets ) / .* | \.docker/config\.json
  | secrets / (?: .*/ )? [^/.]+ (?: \.(?:json|ya?ml|txt) )?
)\Z"""
)
# Longer than any path that a person names.
PATH_CHARS = 300


def is_secret_file(path: str) -> bool:
    return _is_secret(path[-PATH_CHARS:])


@lru_cache(maxsize=1024)
def _is_secret(path: str) -> bool:
    return bool(_SECRET.search(path.replace("\\", "/")))
