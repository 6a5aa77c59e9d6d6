"""What a secret looks like, and taking secrets out of text. Entropy is no test: honest code is full of hashes."""

import re
from collections.abc import Iterable, Iterator, Mapping

MASK = "***"
_SHORTEST = 12  # characters. A shorter value would match ordinary text

# A token starts with its issuer's prefix, which is what makes these safe to search for.
SHAPES = {
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{50,}",
    "a GitLab token": r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}",
    "a model provider's key": r"sk-(?=[\w-]*\d)[\w-]{32,}|xai-[A-Za-z0-9]{60,}|gsk_[A-Za-z0-9]{48,}|hf_[A-Za-z]{34}\b",
    "a Google key": r"AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{50,}",
    "an AWS key": r"A[KS]IA[A-Z2-7]{16}\b",
    "a Slack token": r"xox[abeprs]-\d[\w-]{20,}|hooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
    "a Stripe key": r"rk_live_[A-Za-z0-9]{20,}|sk_live_[A-Za-z0-9]{20,}",
    "a package registry's token": r"npm_[A-Za-z0-9]{36}\b|pypi-Ag[\w-]{50,}|dckr_pat_[\w-]{25,}",
    "a SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "a Punchlist token": r"punchlist_[\w-]{43}(?![\w-])",
    "an age key": r"AGE-SECRET-KEY-1[0-9A-Z]{58}",
}
_TOKEN = rf"(?<![A-Za-z0-9_-])(?:{'|'.join(SHAPES.values())})"
_ANY_START = "|".join(
    [*SHAPES.values(), "-----BEGIN "]
)  # each branch starts with a letter, which is quick to find
_BREAK = r"(?:\\r|\\n|[\r\n\"' \t+])"
_KEY_START = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = (
    rf"{_KEY_START}[\"']?(?:\\r|\\n|[\r\n]){_BREAK}*+"
    r"[A-Za-z0-9/][\w+/=:,\s\\-]{3,20000}?(?=-----END|[^\w+/=:,\s\\-]|$)"
)
_URL_PASSWORD = r"(://[^/\s:@\"']{0,200}:)[^/\s@\"']{1,500}(?=@)"
_PLACEHOLDER = r"(?i:example|placeholder|redacted|your[_-])|(\w)\1{7}"

_SECRET_WORDS = frozenset(
    (
        *(
            "KEY",
            "KEYS",
            "APIKEY",
            "TOKEN",
            "TOKENS",
            "SECRET",
            "SECRETS",
            "PASSWORD",
            "PASSWD",
            "PASS",
            "PASSPHRASE",
        ),
        *("CREDENTIAL", "CREDENTIALS", "AUTH", "AUTHTOKEN", "PAT", "COOKIE", "DSN", "PGPASSWORD", "WEBHOOK"),
    )
)
# These have no secret, and lead to one.
_LEADS = frozenset(
    (
        *(
            "SSH_AUTH_SOCK",
            "SSH_AGENT_PID",
            "SSH_ASKPASS",
            "GIT_ASKPASS",
            "GPG_AGENT_INFO",
            "XAUTHORITY",
            "KUBECONFIG",
        ),
        *(
            "DBUS_SESSION_BUS_ADDRESS",
            "DOCKER_HOST",
            "KRB5CCNAME",
            "PGPASSFILE",
            "NETRC",
            "MYSQL_PWD",
            "BW_SESSION",
        ),
        *(
            "PUNCHLIST_DATABASE",
            "VSCODE_GIT_IPC_HANDLE",
            "VSCODE_IPC_HOOK_CLI",
            "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        ),
    )
)
# These only look like secrets.
_HARMLESS = r"GIT_CONFIG_KEY_\d+|.*(MAX|THINKING|OUTPUT)_TOKENS|PUNCHLIST_CLAIM"
ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z]|[@-Z\\-_=>78])"
_SKIP_MARK = (
    r"(?im)\[(?:skip[ -](?:ci|actions|azp|azure ?pipelines)|(?:ci|actions|azp)[ -]skip|no[ -]ci)\]"
    r"|\*\*\*NO_CI\*\*\*|^skip-checks: ?true$"
)


def is_secret_variable(name: str, value: str) -> bool:
    if re.fullmatch(_HARMLESS, name):
        return False
    has_word = not _SECRET_WORDS.isdisjoint(re.split(r"[^A-Z]+", name.upper()))
    return has_word or name in _LEADS or bool(re.search(f"{_TOKEN}|{_KEY_START}|{_URL_PASSWORD}", value))


def values_in(environment: Mapping[str, str]) -> dict[str, str]:
    """The values to look for, each with its variable. The path of a key's file is no secret."""
    long = ((name, value.strip()) for name, value in environment.items() if len(value.strip()) >= _SHORTEST)
    found = {value: name for name, value in long if is_secret_variable(name, value)}
    is_path = re.compile(r"(~|\.{0,2})/[\w.@ /-]*(/[\w.@ -]+)|unix:.*|[A-Za-z]:\\.*").fullmatch
    return {value: name for value, name in found.items() if not is_path(value)}


def found_in(text: str, values: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each secret, with what it is in words that do not give it away."""
    for token in re.finditer(_TOKEN, text):
        if not re.search(_PLACEHOLDER, token[0]):
            yield (
                token[0],
                next((kind for kind, shape in SHAPES.items() if re.match(shape, token[0])), "a token"),
            )
    for key in re.finditer(_PRIVATE_KEY, text):
        yield (
            max(re.split(r"\\[rn]|\s+", key[0].partition("KEY")[2].strip("- BLOCK")), key=len),
            "a private key",
        )
    yield from ((value, f"the value of {name}") for value, name in values.items() if value in text)


def masked(text: str, values: Iterable[str]) -> str:
    for value in sorted(values, key=len, reverse=True):
        text = text.replace(value, MASK)
    if re.search(_ANY_START, text):
        text = re.sub(f"{_TOKEN}|{_PRIVATE_KEY}", MASK, text)
    return re.sub(_URL_PASSWORD, rf"\1{MASK}", text) if "@" in text else text


def scrubbed(text: str, values: Iterable[str]) -> str:
    """A run's words as they may go into a commit's message or onto the board."""
    return re.sub(_SKIP_MARK, "", masked(re.sub(ESCAPE, "", text), values))
