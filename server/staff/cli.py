import sys
from typing import Annotated

import typer

staff_app = typer.Typer(name="staff", help="Give or take staff access.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The member's name or email address.")]


@staff_app.command()
def link(name: Name) -> None:
    """Print a sign-in link that works once, within a day."""
    from server.database import open_database
    from server.staff.service import sign_in_path

    database = open_database()
    with database.write() as session:
        path = sign_in_path(session, name)
    print(f"Staff link: {database.settings.base_url}{path}")


@staff_app.command()
def token(name: Name) -> None:
    """Print an API token that lasts a year. It is shown only this once."""
    from server.database import open_database
    from server.staff.models import TokenKind
    from server.staff.service import ensure_member, issue_token

    with open_database().write() as session:
        issued = issue_token(session, ensure_member(session, name).id, TokenKind.API)
    print(issued)


@staff_app.command()
def revoke(name: Name) -> None:
    """End all of a member's links, sessions and tokens."""
    from server.database import open_database
    from server.staff.service import revoke_all

    with open_database().write() as session:
        revoke_all(session, name)
    print(f"{name} has no access now.", file=sys.stderr)
