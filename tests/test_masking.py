import json

import pytest

from tracelens.credentials import credential_in, may_hold_environment_secret
from tracelens.masking import Masker, NumberingMasker, mask, masked
from tracelens.text import clip

SECRET = "madeUp7Secret9Value"
TEXTS = [
    "Authorization: Bearer {}",
    "curl -H 'authorization: token {}' example.test",
    "curl -H 'X-Api-Key: {}' example.test",
    "curl -s -u app:{} example.test",
    "postgresql://app:{}@db/shop",
    "https://{}@example.test/repo.git",
    "https://example.test/a?window=7d&access_token={}&x=1",
    "https://example.test/a?key={}",
    "PGPASSWORD={} psql",
    "export STRIPE_KEY={}",
    "deploy --api-key {} --verbose",
    "mysql -uroot -p{}",
    "alter user app with password '{}'",
    'client = Client(token="{}")',
    '{{"client_secret": "{}"}}',
    "{{'password': '{}'}}",
    "db:\n  password: {}\n",
    "my password is {}",
    "Cookie: session={}; theme=dark",
    "git push ghp_{}",
    "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize("text", [text.format(SECRET) for text in TEXTS])
def test_a_credential_is_masked_as_it_is_inside_json_and_cut_short(text):
    cut = clip(text, text.index(SECRET) + 12)
    for form in (text, json.dumps(text), json.dumps(json.dumps({"body": text}))):
        assert "madeUp" not in mask(form)
    assert "madeUp" not in Masker.knowing(text).text(cut)
    assert mask(mask(text)) == mask(text)


@pytest.mark.parametrize(
    "text",
    [
        "http://h:80/?by=a@b&monkey=1 needs Basic authentication",
        "ssh://git@example.test/repo.git",
        "def login(user, password: str, token=None):",
        "connect(password=password, token=self.token, api_key=os.environ['KEY'])",
        "token = tokens[0]",
        "if password == other:",
        "the password is incorrect",
        "Invalid token: expired",
        'curl -H "Authorization: Bearer $TOKEN"',
        '{"input_tokens": 1200, "next_page_token": "CAoQAA12345678", "key": "PROJ-1234", "token": "the"}',
        "signature: (a: int) -> str",
        "pip install sk-learn-extensions-plus",
        "docker run -u 1000:1000 mysql -p 3306",
        "12 pass, 0 fail; pass=12",
    ],
)
def test_ordinary_text_and_source_code_are_left_alone(text):
    assert mask(text) == text


def test_data_is_masked_by_name_and_is_not_copied_when_it_holds_nothing():
    data = {
        "password": "swordfish",
        "env": [{"name": "DB_PASSWORD", "value": "swordfish"}],
        "argv": ["deploy", "--password", "swordfish"],
        "pageToken": "CAoQAA12345678",
        "has_password": True,
    }
    assert masked(data) == json.loads(json.dumps(data).replace("swordfish", "***"))
    assert masked(plain := {"key": "a", "path": ["b"]}) is plain


def test_a_value_that_is_named_as_a_credential_anywhere_is_one_everywhere():
    masker = Masker.knowing({"password": "swordfish"}, f"login --token {SECRET}")
    assert masker.text(f'expected "x", got "swordfish" and {SECRET[:9]}…') == 'expected "x", got "***" and ***…'
    assert masker.text("swordfishing") == "swordfishing"


def test_numbered_masks_tell_equal_secrets_from_different_ones():
    texts = ["password=a1", "password=b2", "password=a1"]
    assert NumberingMasker().data(texts) == ["password=***1", "password=***2", "password=***1"]


def test_the_environment_gives_its_secrets_but_not_its_ordinary_words(monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "postgres")
    monkeypatch.setenv("COST_TOKEN", "tok/81723")
    assert Masker().text("postgres refused /x?t=tok%2F81723") == "postgres refused /x?t=***"
    assert credential_in('{"app": "postgres"}') is None
    assert credential_in('{"url": "/x?t=tok/81723"}') == "the secret in $COST_TOKEN"


def test_many_secrets_that_start_alike_are_each_found_whole_or_cut():
    secrets = [f"live-{n:05}-x9" + "z" * (n % 3) for n in range(300)]
    masker = Masker(secrets)
    assert masker.text(" ".join(secrets)) == " ".join(["***"] * 300)
    assert masker.text("live-00299… and live-00300-x9 and live-99…") == "***… and live-00300-x9 and live-99…"


def test_a_cluster_is_not_left_to_show_the_start_of_a_secret_that_this_machine_would_mask(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", secret := "zq81-made-up-7731")
    for length in range(1, len(secret) + 1):
        text = f"sent {secret[:length]}…"
        assert may_hold_environment_secret(text) == (Masker().text(text) != text) == (length >= 4)
