"""Accounts, and the tokens that act for them."""

import hashlib
import secrets
from contextlib import suppress
from datetime import timedelta

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import OperationalError, models
from django.utils import timezone

TOKEN_PREFIX = "corotriage_"  # so that a scanner for leaked secrets can know one
USE_NOTED_EVERY = timedelta(minutes=10)  # or each read would be a write


class Account(AbstractBaseUser):
    class Role(models.TextChoices):
        MEMBER = "member"
        READER = "reader"  # sees everything, and changes nothing but its own password and tokens

    username = models.CharField("name", max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    role = models.CharField(max_length=8, choices=Role, default=Role.MEMBER)

    objects = BaseUserManager["Account"]()

    USERNAME_FIELD = "username"

    class Meta:
        ordering = ["username"]

    @property
    def is_read_only(self) -> bool:
        return self.role != self.Role.MEMBER

    def issue_token(self, label: str) -> str:
        """Returns the secret, which is stored nowhere. Raises ValidationError for an unusable label."""
        secret = TOKEN_PREFIX + secrets.token_urlsafe(32)
        token = Token(account=self, label=label, digest=_digest(secret))
        token.full_clean()
        token.save()
        return secret


class Token(models.Model):
    """It has its account's role. Revoking it deletes it."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.label


def owner_of(secret: str) -> Account | None:
    """The account that a token acts for. Notes that the token was used."""
    token = Token.objects.select_related("account").filter(digest=_digest(secret)).first()
    if token is None:
        return None
    now = timezone.now()
    if token.used_at is None or now - token.used_at > USE_NOTED_EVERY:
        with suppress(OperationalError):  # a full disk need not stop anyone from reading
            Token.objects.filter(pk=token.pk).update(used_at=now)
    return token.account


def _digest(secret: str) -> str:
    """A quick hash will do: unlike a password, 256 random bits cannot be guessed."""
    return hashlib.sha256(secret.encode()).hexdigest()
