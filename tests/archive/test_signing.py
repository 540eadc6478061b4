"""Signed runs."""

from pathlib import Path

import bagit
import pytest
from archive_helpers import ARCHIVE, build_run, find_difference_codes, invoke_command, read_files, rewrite_run
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)
from helpers import capture_error, write_file

PUBLIC_KEY = Path("audit.pub")


def write_key_pair(name, key=None, encryption=None):
    key = key or Ed25519PrivateKey.generate()
    write_file(f"{name}.pem", key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, encryption or NoEncryption()))
    write_file(f"{name}.pub", key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo))


def build_signed_run(key_path="audit.pem"):
    return build_run(archive={"path": "archive", "signing_key": key_path})


@pytest.fixture(autouse=True)
def audit_key_pair():
    write_key_pair("audit")


def test_signed_run_is_a_valid_bag_without_the_private_key():
    build_signed_run()
    assert bagit.Bag(str(ARCHIVE / "000001")).is_valid()
    assert Path("audit.pem").read_bytes().splitlines()[1] not in b"".join(read_files(ARCHIVE).values())
    assert find_difference_codes(public_key=PUBLIC_KEY) == set()


def test_other_key_is_rejected():
    write_key_pair("other")
    build_signed_run("other.pem")
    assert find_difference_codes(public_key=PUBLIC_KEY) == {"not-signed"}


def test_newest_run_must_be_signed_and_unsigned_runs_are_named():
    build_signed_run()
    build_run()
    assert find_difference_codes(public_key=PUBLIC_KEY) == {"not-signed"}
    build_signed_run()
    assert "Not signed with it: 000002." in invoke_command("verify", ARCHIVE, "--public-key", PUBLIC_KEY).stdout


def test_rewritten_run_invalidates_the_signature():
    build_signed_run()
    signature_path = ARCHIVE / "000001/tagmanifest-sha256.txt.sig"
    signature = signature_path.read_bytes()
    rewrite_run(ARCHIVE / "000001", lambda record: record.update(title="Other"))
    signature_path.write_bytes(signature)
    assert find_difference_codes(public_key=PUBLIC_KEY) == {"signature-invalid", "not-signed"}


@pytest.mark.parametrize(
    ("key_path", "expected_code"),
    [
        ("absent.pem", "key-unreadable"),
        ("audit.pub", "signing-key-invalid"),
        ("encrypted.pem", "signing-key-invalid"),
        ("elliptic.pem", "signing-key-invalid"),
        ("archive/key.pem", "signing-key-inside-archive"),
    ],
)
def test_unusable_signing_key_writes_nothing(key_path, expected_code):
    write_key_pair("encrypted", encryption=BestAvailableEncryption(b"password"))
    write_key_pair("elliptic", ec.generate_private_key(ec.SECP256R1()))
    write_key_pair("archive/key")
    assert capture_error(build_signed_run, key_path).code == expected_code
    assert not Path("reports").exists()


def test_private_key_is_no_public_key():
    build_signed_run()
    assert capture_error(find_difference_codes, public_key=Path("audit.pem")).code == "public-key-invalid"
