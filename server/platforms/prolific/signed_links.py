"""Checks the token that Prolific can put in a study's link."""

from functools import cache
from urllib.parse import urlsplit

import jwt

from analysis.errors import InputError
from server.core.settings import Settings
from server.core.translation import _

ISSUER = "https://www.prolific.com"
CLOCK_SKEW_SECONDS = 30


def signed_parameters(
    settings: Settings, token: str, path: str, remote_id: str | None
) -> dict[str, str]:
    """The link's parameters as Prolific signed them; those in the link itself can be typed."""
    try:
        claims = jwt.decode(
            token,
            _keys(settings.prolific_url).get_signing_key_from_jwt(token).key,
            algorithms=["RS256"],
            issuer=ISSUER,
            leeway=CLOCK_SKEW_SECONDS,
            # Compared below: Prolific's documents differ on whether it holds the query.
            options={"require": ["exp", "aud", "prolific"], "verify_aud": False},
        )
    except jwt.PyJWKClientConnectionError:
        raise InputError(
            _("We cannot reach Prolific to check your link. Reload this page.")
        ) from None
    except jwt.PyJWTError:
        raise InputError(
            _("This link has expired or is not from Prolific. Open the study from Prolific again.")
        ) from None
    parameters = {name: str(value) for name, value in claims["prolific"].items()}
    audience = urlsplit(str(claims["aud"]))
    origin = f"{audience.scheme}://{audience.netloc}"
    ours = audience.path == path and settings.base_url in ("", origin)
    if not ours or remote_id not in (None, parameters.get("STUDY_ID")):
        raise InputError(_("This link was made for another study. Open this one from Prolific."))
    return parameters


@cache
def _keys(prolific_url: str) -> jwt.PyJWKClient:
    return jwt.PyJWKClient(f"{prolific_url}/.well-known/study/jwks.json", lifespan=3600, timeout=10)
