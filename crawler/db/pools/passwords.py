import base64
import hashlib
import os
from functools import cached_property, lru_cache

from cryptography.fernet import Fernet, InvalidToken
from sqlalchemy import Connection, Engine, select, update

from crawler.db.models import ProxyRow
from crawler.db.sql.statements import DATABASE_ID, writing_alone
from crawler.db.sql.transactions import read_rows, reading
from crawler.errors import BadInput

KEY_VARIABLE = "TREADLIGHT_SECRET_KEY"
_PLAIN = select(ProxyRow.id, ProxyRow.proxy_password).where(ProxyRow.proxy_password.is_not(None))
_ENCRYPTED = select(ProxyRow.encrypted_password).where(ProxyRow.encrypted_password.is_not(None))


class Passwords:
    """Proxy passwords at rest: encrypted when TREADLIGHT_SECRET_KEY is set."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._key = os.environ.get(KEY_VARIABLE, "")

    def columns(self, password: str | None) -> dict[str, str | None]:
        """The values to store for it."""
        if password is None or not self._key:
            return {"proxy_password": password, "encrypted_password": None}
        token = self._cipher.encrypt(password.encode()).decode()
        return {"proxy_password": None, "encrypted_password": token}

    def read(self, plain: str | None, encrypted: str | None) -> str | None:
        if plain is not None or encrypted is None:
            return plain
        if not self._key:
            raise BadInput(f"the proxy passwords are encrypted; set {KEY_VARIABLE} to their key")
        try:
            return self._cipher.decrypt(encrypted).decode()
        except InvalidToken:
            raise BadInput(
                f"{KEY_VARIABLE} is not the key that encrypted the proxy passwords; set that key, "
                "or run `treadlight proxies remove --all` and import them again"
            ) from None

    @cached_property
    def _cipher(self) -> Fernet:
        salt = self._connection.execute(DATABASE_ID).scalar_one()
        return _derived(self._key, salt)


@lru_cache(maxsize=4)
def _derived(key: str, salt: str) -> Fernet:
    """The cipher for this key, which is stretched because people choose passphrases."""
    secret = hashlib.scrypt(os.fsencode(key), salt=salt.encode(), n=2**14, r=8, p=1, dklen=32)
    return Fernet(base64.urlsafe_b64encode(secret))


def encrypt_plain_passwords(engine: Engine) -> None:
    """Encrypt those that are stored as plain text. Does nothing without a key."""
    if not os.environ.get(KEY_VARIABLE) or not read_rows(engine, _PLAIN.limit(1)):
        return
    with writing_alone(engine) as connection:
        passwords = Passwords(connection)
        # A wrong key fails here, or the table would end up under two keys.
        passwords.read(None, connection.scalar(_ENCRYPTED.limit(1)))
        for key, password in connection.execute(_PLAIN).all():
            connection.execute(
                update(ProxyRow).filter_by(id=key).values(passwords.columns(password))
            )
    if engine.dialect.name == "sqlite":
        _wipe_old_pages(engine)


def _wipe_old_pages(engine: Engine) -> None:
    """The plain text would linger in free space and in the write-ahead log."""
    with reading(engine) as connection:
        # Past SQLAlchemy, which would begin a transaction that neither statement can run in.
        cursor = connection.connection.cursor()
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        cursor.close()
