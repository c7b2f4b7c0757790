import sys
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def strings(
    language: Annotated[str, typer.Option(help="A language's code, such as de or ar.")] = "en",
    protocol: Annotated[str, typer.Option(help="The study's protocol.")] = "answer",
) -> None:
    """Print every string that readers can see, as the `strings` section of a study file."""
    from server import assembly  # noqa: F401
    from server.core.fields import checked
    from server.studies.design import Design
    from server.studies.strings import strings_yaml

    design = checked(Design, {"language": language, "protocol": protocol})
    lines = strings_yaml(design.protocol, design.language)
    sys.stdout.buffer.writelines(f"{line}\n".encode() for line in lines)
