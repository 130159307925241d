"""`corotriage accounts`."""

import sys
from datetime import datetime
from typing import TYPE_CHECKING

import click

from triage.cases.storage.storable import storable

from ._exits import Refused
from ._store import open_store
from ._terminal import print_table

if TYPE_CHECKING:
    from triage.accounts.models import Account


@click.group()
def command() -> None:
    """Manage who may log in, and their API tokens. Once there is an account, everyone must log in."""


@command.command("list")
def list_() -> None:
    """Show every account and token."""
    open_store(pages=True)
    from triage.accounts.models import Account, Token

    accounts = [[each.username, each.role, _day(each.last_login)] for each in Account.objects.all()]
    print_table(["NAME", "ROLE", "LAST LOGIN"], accounts)
    tokens = [
        [str(each.pk), each.account.username, _day(each.created_at), _day(each.used_at), each.label]
        for each in Token.objects.select_related("account")
    ]
    if tokens:
        click.echo()
        print_table(["TOKEN", "ACCOUNT", "MADE", "LAST USED", "LABEL"], tokens)


@command.command()
@click.argument("name")
@click.option("--read-only", is_flag=True, help="A reader: sees everything and changes nothing.")
@click.option("--no-password", is_flag=True, help="Only for tokens, as for CI.")
def add(name: str, read_only: bool, no_password: bool) -> None:
    """Make an account. Asks for the password, or reads a line of standard input."""
    open_store(pages=True)
    from triage.accounts.models import Account

    account = Account(username=name, role=Account.Role.READER if read_only else Account.Role.MEMBER)
    account.set_unusable_password()
    account.full_clean()
    if not no_password:
        _ask_for_password(account)
    account.save()
    click.echo(f"{account.username} is a {account.role}.")


@command.command()
@click.argument("name")
def password(name: str) -> None:
    """Set a new password. That ends the account's logins, and any lock-out."""
    account = _named(name)
    from axes.utils import reset

    _ask_for_password(account)
    account.save()
    reset(username=account.username)
    click.echo(f"{account.username} has a new password.")


@command.command("role")
@click.argument("name")
@click.argument("role", type=click.Choice(["member", "reader"]))
def set_role(name: str, role: str) -> None:
    """Change what an account and its tokens may do."""
    account = _named(name)
    account.role = role
    account.save()
    click.echo(f"{account.username} is a {role}.")


@command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Delete an account and its tokens. Its cases and notes stay."""
    account = _named(name)
    account.delete()
    click.echo(f"Removed {account.username}.")
    if not type(account).objects.exists():
        click.echo(
            "That was the last account. A server on loopback now asks for no login, and a shared one lets no one in.",
            err=True,
        )


@command.command()
@click.argument("name")
@click.argument("label")
def token(name: str, label: str) -> None:
    """Print a new API token for an account. LABEL says what it is for. It cannot be shown again."""
    click.echo(_named(name).issue_token(storable(label)))


@command.command()
@click.argument("number", metavar="TOKEN", type=int)
def revoke(number: int) -> None:
    """Revoke the token that has this number in `list`."""
    open_store(pages=True)
    from triage.accounts.models import Token

    deleted, _ = Token.objects.filter(pk=number).delete()
    if not deleted:
        raise Refused(f"there is no token {number}")
    click.echo(f"Revoked token {number}.")


def _named(name: str) -> "Account":
    open_store(pages=True)
    from triage.accounts.models import Account

    account = Account.objects.filter(username=Account.normalize_username(storable(name))).first()
    if account is None:
        raise Refused(f"there is no account called {name!r}")
    return account


def _ask_for_password(account: "Account") -> None:
    """Never an argument, which other users of the machine and the shell's history would see."""
    from django.contrib.auth.password_validation import validate_password

    if sys.stdin.isatty():
        chosen = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        chosen = sys.stdin.readline().rstrip("\r\n")
    validate_password(chosen, account)
    account.set_password(chosen)


def _day(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d}" if moment else "never"
