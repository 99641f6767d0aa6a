"""Rules for tokens that their issuer marks with a prefix."""

import re

from lintai.capture.redaction.pattern import JUDGED_CHARS, Rule

# Every token below is at least this long, so shorter words are not checked.
SHORTEST_TOKEN = 16

# Not inside a word, except after an escape such as \n or %3D.
_START = r"(?: (?<![A-Za-z0-9]) | (?<=\\[nrt]) | (?<=%[0-9A-F]{2}) )"
_ALNUM, _URL_SAFE, _DOTTED, _BASE64 = "[A-Za-z0-9]", "[A-Za-z0-9_-]", "[A-Za-z0-9_.-]", r"[\w=+/-]"


def _run(characters: str, least: int) -> str:
    return rf"{characters}{{{least},{JUDGED_CHARS}}} (?<!\.)"


def _is_no_name(match: re.Match[str]) -> bool:
    """Tells a key from a name such as `sk-learn-compatible-estimator`."""
    return not re.fullmatch(r"(?:[a-z]{1,14}\d?[-_.]){3,}[a-z]{1,14}\d{0,3}", match[0])


def _token(name: str, prefixes: str, rest: str) -> Rule:
    starts = prefixes.split()
    pattern = f"(?a) {_START} (?:{'|'.join(map(re.escape, starts))}) {rest}"
    return Rule(name, tuple(start.lower() for start in starts), pattern, _is_no_name)


VENDOR_TOKENS = (
    _token("Anthropic, OpenAI", "sk-", _run(_URL_SAFE, 16)),
    # The secret half has no prefix, but it often follows the id.
    _token(
        "AWS", "AKIA ASIA ABIA", r"[A-Z0-9]{16}\b (?: [,:\s]{1,3} [A-Za-z0-9/+]{40} (?![\w/+]) )?"
    ),
    _token("GitHub", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", _run(r"\w", 20)),
    _token("Amazon Bedrock", "ABSK bedrock-api-key-", _run(_BASE64, 28)),
    _token("GitLab", "glpat- glrt- gldt- glptt- glcbt- glffct- glft- glimt-", _run(_DOTTED, 20)),
    _token("GitLab's services", "glagent- gloas- glsoat- GR1348941", _run(_DOTTED, 20)),
    _token("1Password", "ops_eyJ", _run(_BASE64, 30)),
    _token("1Password's secret key", "A3-", r"[A-Z0-9]{6} (?:-[A-Z0-9]{5,11}){4,5}"),
    _token("Terraform Cloud", "atlasv1.", _run(_BASE64, 30)),
    _token("Fly", "fo1_ fm1a_ fm1r_ fm2_", _run(_BASE64, 30)),
    _token("PlanetScale", "pscale_tkn_ pscale_oauth_ pscale_pw_", _run(r"[\w=.-]", 30)),
    # Without their prefixes these would pass for a commit id, a UUID or a hash.
    _token("Pulumi, RubyGems, Sourcegraph", "pul- rubygems_ sgp_", _run(r"\w", 40)),
    _token("Shippo, SonarQube", "shippo_live_ shippo_test_ squ_ sqp_ sqa_", _run(_ALNUM, 40)),
    _token("Plaid", "access-sandbox- access-development- access-production-", r"[0-9a-f-]{36}"),
    _token("New Relic, Flutterwave", "NRJS- NRAK- NRII- FLWSECK_TEST-", _run(_URL_SAFE, 12)),
    _token("SettleMint", "sm_aat_ sm_pat_ sm_sat_", _run(_ALNUM, 16)),
    _token("OpenShift", "sha256~", _run(_URL_SAFE, 40)),
    _token("Google", "AIza GOCSPX-", _run(_URL_SAFE, 20)),
    _token("Google OAuth", "ya29.", _run(_DOTTED, 20)),
    _token("Slack", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxo- xoxe- xoxc- xapp-", _run(_URL_SAFE, 11)),
    _token("Stripe", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", _run(_ALNUM, 16)),
    _token("SendGrid", "SG.", rf"{_run(_URL_SAFE, 16)} \. {_run(_URL_SAFE, 16)}"),
    _token("npm, Hugging Face, Groq, Replicate", "npm_ hf_ gsk_ r8_", _run(_ALNUM, 30)),
    _token("PyPI", "pypi-Ag", _run(_URL_SAFE, 20)),
    _token("Docker, DigitalOcean", "dckr_pat_ dop_v1_ doo_v1_", _run(_URL_SAFE, 20)),
    _token("Shopify, Square", "shpat_ shpss_ shpca_ sq0atp- sq0csp-", _run(_URL_SAFE, 20)),
    _token("Linear, Notion, Atlassian", "lin_api_ ntn_ ATATT", _run(r"[\w=-]", 30)),
    _token("Supabase, Tailscale, Grafana", "sbp_ sb_secret_ tskey- glsa_", _run(_URL_SAFE, 20)),
    _token("Vault, Doppler, age", "hvs. dp.pt. dp.st. AGE-SECRET-KEY-", _run(_DOTTED, 24)),
    _token("xAI, Perplexity, Sentry", "xai- pplx- sntrys_ sntryu_", _run(_BASE64, 30)),
    _token("Postman, Figma, NVIDIA", "PMAK- figd_ nvapi-", _run(_URL_SAFE, 30)),
    _token("Databricks", "dapi", r"[0-9a-f]{32}\b"),
    _token("JSON Web Token", "eyJ", r"(?<![_-]eyJ) [\w-]{13,}+ \. [\w-]{3,}+ \. [\w-]*+"),
)
