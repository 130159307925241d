import pytest
from click.testing import CliRunner

from triage.accounts.models import Account, owner_of
from triage.cli import main


@pytest.fixture
def accounts(transactional_db):
    return lambda *words, typed="": CliRunner().invoke(main, ["accounts", *words], input=typed)


def test_an_account_from_start_to_end(accounts):
    assert accounts("add", "ci", "--read-only", "--no-password").output == "ci is a reader.\n"
    secret = accounts("token", "ci", "nightly").output.strip()
    assert owner_of(secret).is_read_only and not owner_of(secret).has_usable_password()
    accounts("role", "ci", "member")
    accounts("password", "ci", typed="funclets all the way\r\n")
    assert not owner_of(secret).is_read_only and owner_of(secret).check_password("funclets all the way")

    number, *_, label = accounts("list").output.splitlines()[-1].split()
    assert label == "nightly" and accounts("revoke", number).exit_code == 0
    assert owner_of(secret) is None
    secret = accounts("token", "ci", "weekly").output.strip()
    Account.objects.exclude(username="ci").delete()
    assert "now asks for no login" in accounts("remove", "ci").output
    assert owner_of(secret) is None


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["add", "taken", "--no-password"], "already exists"),
        (["add", "two words", "--no-password"], "valid username"),
        (["add", "new"], "too short"),
        (["token", "no-one", "label"], "no account called"),
        (["token", "taken", ""], "blank"),
        (["revoke", "7"], "no token 7"),
    ],
)
def test_a_wrong_call_changes_nothing(accounts, words, cause):
    Account.objects.create(username="taken")
    done = accounts(*words)
    assert done.exit_code == 2 and cause in done.output
    assert Account.objects.count() == 1
