"""Ed25519 signatures of a run's tag manifest."""

from pathlib import Path

lazy from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
lazy from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
lazy from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_pem_public_key

from cmreport.archive.bag import SIGNATURE_FILE, TAG_MANIFEST_FILE, Run
from cmreport.exceptions import CmreportError, ConfigKey

_CONFIG_KEY = ("archive", "signing_key")
_MAX_PEM_BYTES = 1 << 16


def load_signing_key(path: Path) -> Ed25519PrivateKey:
    pem = _read_pem(path, _CONFIG_KEY)
    try:
        key = load_pem_private_key(pem, password=None)
    except ValueError, TypeError, UnsupportedAlgorithm:  # TypeError: the key is encrypted
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise CmreportError(
            "signing-key-invalid",
            t"signing_key {path} is not an unencrypted Ed25519 private key in PEM format. "
            t"Create one with: openssl genpkey -algorithm ed25519 -out KEY.pem",
            key=_CONFIG_KEY,
        )
    return key


def load_public_key(path: Path) -> str:
    """Return the raw key in hexadecimal, as the tag `Public-Key` stores it."""
    pem = _read_pem(path)
    try:
        key = load_pem_public_key(pem)
    except ValueError, UnsupportedAlgorithm:
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise CmreportError(
            "public-key-invalid",
            t"--public-key {path} is not an Ed25519 public key in PEM format. "
            t"Export it with: openssl pkey -in KEY.pem -pubout",
        )
    return format_public_key(key)


def format_public_key(key: Ed25519PublicKey) -> str:
    return key.public_bytes_raw().hex()


def _read_pem(path: Path, config_key: ConfigKey = ()) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_MAX_PEM_BYTES)
    except OSError as error:
        raise CmreportError(
            "key-unreadable", t"cannot read the key {path}: {error.strerror}.", key=config_key
        ) from None


def has_valid_signature(run: Run, public_key: str) -> bool:
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
        key.verify(run.read_file(SIGNATURE_FILE), run.read_file(TAG_MANIFEST_FILE))
    except InvalidSignature, ValueError, CmreportError:
        return False
    return True
