"""Logging in and out, and one's own password and API tokens. Accounts themselves are made from the command line."""

from http import HTTPStatus

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from triage.accounts.models import Account, Token
from triage.web.resending import once


class TokenForm(forms.ModelForm):  # type: ignore[type-arg]  # generic only in the stubs
    class Meta:
        model = Token
        fields = ["label"]


def locked_out(request: HttpRequest, *_: object) -> HttpResponse:
    """What django-axes answers after too many wrong passwords."""
    pause = int(settings.AXES_COOLOFF_TIME.total_seconds())
    context = {"form": AuthenticationForm(), "locked_minutes": pause // 60, "next": request.POST.get("next", "")}
    response = render(request, "accounts/login.html", context, status=HTTPStatus.TOO_MANY_REQUESTS)
    response.headers["Retry-After"] = pause
    return response


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def account_page(request: HttpRequest) -> HttpResponse:
    account = _own(request)
    action = request.POST.get("action")
    token_form = TokenForm(request.POST if action == "token" else None)
    password_form = PasswordChangeForm(account, request.POST if action == "password" else None)
    password_form.fields["old_password"].widget.attrs.pop("autofocus")

    if password_form.is_valid():
        update_session_auth_hash(request, password_form.save())
        messages.info(request, "Your password is changed, and your other browsers are logged out.")
        return redirect("account")

    def page(token_form: TokenForm, secret: str = "") -> HttpResponse:
        context = {"tokens": account.tokens.all(), "secret": secret, "token_form": token_form, "form": password_form}
        return render(request, "accounts/account.html", context)

    if not token_form.is_valid():
        return page(token_form)
    # No redirect: the secret would have to be kept somewhere on the way.
    notice = "That token was made already, and cannot be shown again. If you have not copied it, revoke it."
    return once(request, lambda: page(TokenForm(), account.issue_token(token_form.cleaned_data["label"])), notice)


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    get_object_or_404(_own(request).tokens, pk=token_id).delete()
    messages.info(request, "The token is revoked.")
    return redirect("account")


def _own(request: HttpRequest) -> Account:
    if not isinstance(request.user, Account):
        raise Http404
    return request.user


urlpatterns = [
    path("login/", LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("account/", account_page, name="account"),
    path("account/logout/", LogoutView.as_view(next_page="login"), name="logout"),
    path("account/tokens/<int:token_id>/revoke/", revoke_token, name="token-revoke"),
]
